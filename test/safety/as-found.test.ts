import { readdirSync } from "node:fs";
import { afterAll, beforeAll, expect, it } from "vitest";
import { Mcp } from "../support/mcp.js";
import { everyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { PROGRAMS, Program } from "../witnesses/program.js";

for (const { version, path, lack } of everyPython()) {
  describeUnless(lack, `a process on Python ${version}`, () => {
    let mcp: Mcp;
    beforeAll(async () => {
      mcp = await Mcp.start(["--source", PROGRAMS]);
    });
    afterAll(() => mcp?.close());

    it("that closes the agent's descriptors keeps the files that it then opens in their place", async () => {
      await using program = await Program.start(path, "daemon");
      await mcp.call("attach", { container: program.target });
      await mcp.call("set_breakpoint", { ...program.place(), log_message: "passed" });
      const threads = () => readdirSync(`/proc/${program.pid}/task`);
      const agents = threads().filter((id) => id !== `${program.pid}`);
      process.kill(program.pid, "SIGUSR1");
      await expect.poll(() => threads().filter((id) => agents.includes(id)), { timeout: 30_000 }).toEqual([]);
      await mcp.call("session_stop");
      await program.turns(5);
      expect(program.complaints).toBe("");
    });

    it("that exits under a breakpoint in a finalizer does so quietly, with its own status", async () => {
      await using program = await Program.start(path, "exiting");
      await mcp.call("attach", { container: program.target });
      await mcp.call("set_breakpoint", program.place());
      await mcp.call("set_breakpoint", { exception: "raised" });
      process.kill(program.pid, "SIGUSR1");
      expect([await program.exited, program.complaints]).toEqual(["7", ""]);
      await mcp.call("session_stop");
    });

    it("that has one thread is not warned of the agent's when it forks", async () => {
      await using program = await Program.start(path, "lone_forker");
      await mcp.call("attach", { container: program.target });
      process.kill(program.pid, "SIGUSR1");
      await program.turns(20);
      expect(program.complaints).toBe("");
      await mcp.call("session_stop");
    });
  });
}
