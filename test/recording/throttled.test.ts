import { join } from "node:path";
import { expect, it } from "vitest";
import { run } from "../support/command.js";
import { REPOSITORY } from "../support/lab.js";
import { python } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";

const { path, lack } = python("3.12");

describeUnless(lack, "a recording's limit of time", () => {
  it.each([
    ["is one second in a worker that has a whole CPU", 1, 1000, ["time", 1]],
    ["lets a throttled worker take three seconds", 0.05, 150, [null, 3]],
    ["is five seconds however little CPU the worker gets", 0.01, 1000, ["time", 5]],
  ])("%s", async (_, cpuShare, turns, expected) => {
    const program = [join(import.meta.dirname, "throttled.py"), join(REPOSITORY, "src/python")];
    expect(JSON.parse(await run([path, "-I", "-B", ...program, `${cpuShare}`, `${turns}`]))).toEqual(expected);
  });
});
