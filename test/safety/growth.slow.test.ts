import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { Mcp } from "../support/mcp.js";
import { python } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { PROGRAMS, Program } from "../witnesses/program.js";

const MB = 1e6;
const CYCLES = 300;

/** The most that the program has been above its present size while the work ran. */
async function growthDuring(program: Program, work: () => Promise<unknown>): Promise<number> {
  const before = program.residentBytes;
  let most = before;
  const sampler = setInterval(() => {
    most = Math.max(most, program.residentBytes);
  }, 100);
  await work().finally(() => clearInterval(sampler));
  return most - before;
}

for (const { version, path, lack } of ["3.11", "3.12", "3.14"].map((version) => python(version))) {
  describeUnless(lack, `a worker on Python ${version}`, () => {
    it.each(["flows", "stalls"])("grows by under 10 MB in a minute of a hot logpoint whose link %s", async (link) => {
      await using program = await Program.start(path, "hot_loop");
      await using mcp = await Mcp.start(["--source", PROGRAMS]);
      await mcp.call("attach", { container: program.target });
      const growth = await growthDuring(program, async () => {
        await mcp.call("set_breakpoint", { ...program.place(), log_message: "{row} {body}" });
        // Each stall is a little shorter than the lease, which would end the session.
        for (let round = 0; round < 7; round++) {
          if (link === "stalls") process.kill(mcp.pid, "SIGSTOP");
          await sleep(7000);
          process.kill(mcp.pid, "SIGCONT");
          await sleep(2000);
        }
      });
      const [{ hits, dropped, verified }] = (await mcp.call("list_breakpoints")).breakpoints;
      console.log(`${version}, ${link}: ${(growth / MB).toFixed(1)} MB, ${hits} hits, ${dropped} dropped`);
      expect(growth).toBeLessThan(10 * MB);
      expect([verified, dropped > 0, program.complaints]).toEqual([true, true, ""]);
    });

    it(`is within 2 MB of its size after the fifth of ${CYCLES} sessions`, async () => {
      await using program = await Program.start(path, "lifetimes"); // it never collects cycles
      await using mcp = await Mcp.start(["--source", PROGRAMS]);
      async function cycles(count: number): Promise<void> {
        for (let cycle = 0; cycle < count; cycle++) {
          await mcp.call("attach", { container: program.target });
          await mcp.call("set_breakpoint", program.place());
          await mcp.stop();
          await mcp.call("step_over");
          await mcp.call("session_stop");
        }
      }
      await cycles(5);
      const growth = await growthDuring(program, () => cycles(CYCLES - 5));
      console.log(`${version}: ${(growth / MB).toFixed(2)} MB after ${CYCLES} sessions`);
      expect(growth).toBeLessThan(2 * MB);
      expect(program.complaints).toBe("");
    });
  });
}
