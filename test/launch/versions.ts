import { expect, it } from "vitest";
import { localsOf } from "../support/mcp.js";
import type { Python } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { at, mark, printed, sample, sharedServer } from "./launching.js";

/** What depends on how the interpreter is traced, and on how it starts children. */
export function describeOn({ version, path: python_bin, lack }: Python): void {
  describeUnless(lack, `launching on Python ${version}`, () => {
    const server = sharedServer(sample("programs"));

    it("stops on entry, then at a crash with its locals, and then gives the exit code", async () => {
      const { mcp } = server;
      const { stop } = await mcp.call("launch", { script: "crash.py", python_bin, stop_on_entry: true });
      expect(stop).toMatchObject({ reason: "entry", file: sample("programs/crash.py"), line: 1 });

      const { stop: crash } = await mcp.call("continue", { wait_s: 50 });
      expect(crash).toMatchObject({ ...mark("programs/crash.py", "divide"), exception: { type: "ZeroDivisionError" } });
      expect(localsOf(crash)).toEqual({ total: "12", people: "[]" });
      expect(crash.frames.map(({ name, folded }) => [name, folded])).toEqual([
        ["share", undefined],
        ["<module>", undefined],
      ]);

      expect(await mcp.call("continue", { wait_s: 50 })).toMatchObject({ stopped: false, exit_code: 1 });
      const output = printed(await mcp.call("output"));
      expect(output.at(-1)).toBe("ZeroDivisionError: division by zero");
      expect(output.join("\n")).not.toContain("podbreak");
    });

    it("sets the breakpoints in each kind of child before it runs", async () => {
      const { mcp } = server;
      const work = mark("programs/family.py", "work");
      const ways = ["subprocess", "shell", "fork", "spawn", "forkserver", "exec"];
      let result = await mcp.call("launch", { script: "family.py", args: ways, python_bin, breakpoints: [at(work)] });
      const stops = [];
      for (; result.stopped; result = await mcp.call("continue", { wait_s: 50 })) stops.push(result.stop);

      const names = ["child", "child", "fork", "spawn", "forkserver", "child"];
      expect(stops.map((stop) => localsOf(stop).way)).toEqual(names.map((name) => `'${name}'`));
      expect(new Set(stops.map(({ pid }) => pid)).size).toBe(ways.length);
      expect(result.exit_code).toBe(0);
      expect(printed(await mcp.call("output"))).toEqual(names.map((name) => `worked by ${name}`));
    });
  });
}
