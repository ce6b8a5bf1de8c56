import { expect, it } from "vitest";
import { PodbreakError } from "../../src/errors.js";
import { present } from "../../src/probes/stacks/present.js";

const worker = { instance: "web-1", pid: 7, threads: [], tasks: [], sources: undefined as never };
const error = new PodbreakError("TIMEOUT", "It did not answer.", { hint: "Try again." });

it.each([
  ["all were read", [], true, "Healthy: nothing was stuck or spinning in 1 worker."],
  [
    "a worker was not",
    [{ instance: "web-1", pid: 8, error }],
    false,
    "Nothing was stuck or spinning in 1 worker that could be read.",
  ],
  [
    "a whole replica was not",
    [{ instance: "web-2", error }],
    false,
    "Nothing was stuck or spinning in 1 worker that could be read.",
  ],
])("calls calm stacks healthy only if all were read: %s", async (_, failures, healthy, summary) => {
  expect(await present([worker], failures, false, () => {})).toMatchObject({ healthy, summary });
});
