import { join } from "node:path";
import { expect, it } from "vitest";
import { run } from "../support/command.js";
import { REPOSITORY } from "../support/lab.js";
import { python } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { lineOf } from "../support/service.js";

const PROGRAM = join(import.meta.dirname, "parts.py");

for (const { version, path, lack } of ["3.10", "3.13"].map((each) => python(each))) {
  const seen = async (name: string): Promise<unknown> =>
    JSON.parse(await run([path, "-I", "-B", PROGRAM, join(REPOSITORY, "src/python"), name]));

  describeUnless(lack, `the agent on Python ${version}`, () => {
    it("finds a function by name behind `lru_cache`", async () => {
      expect(await seen("cached_function")).toEqual({ file: PROGRAM, line: lineOf(PROGRAM, "# mark: cached") - 1 });
    });

    it("keeps no variable of a slow request alive after reading its stack", async () => {
      expect(await seen("slow_request")).toEqual({ was_found: true, is_freed: true });
    });

    it("treats code that is nested too deeply to compile as the user's mistake", async () => {
      expect(await seen("deep_code")).toEqual({
        breakpoints: ["INVALID_ARGUMENT", "INVALID_ARGUMENT"],
        exec: expect.stringMatching(/^(Memory|Recursion)Error/),
      });
    });

    it("counts every error of a condition when a patch places its breakpoint again", async () => {
      expect(await seen("errors_across_a_patch")).toEqual([1, 1]);
    });

    it("lets a signal handler's TimeoutError through while it reads a source file", async () => {
      expect(await seen("alarm_during_a_read")).toBe("TimeoutError");
    });
  });
}
