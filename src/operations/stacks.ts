import * as z from "zod";
import { readStacks, WorkerStacks } from "../probes/stacks.js";
import { injectionFields, PID_OPTION, targetFields, workersOptionsOf } from "../toolkit/fields/target.js";
import { operation } from "../toolkit/operation.js";

export const stacks = operation({
  name: "stacks",
  description:
    "Shows where every thread and asyncio task of every worker is, for a hung service. Injects briefly; pauses nothing.",
  effect: "debug",
  input: z.strictObject({ ...targetFields, ...injectionFields }),
  output: z.object({ workers: z.array(WorkerStacks) }),
  command: {
    usage: "stacks [target]",
    summary: "Show where every thread and asyncio task is",
    examples: ["stacks compose/api"],
    options: { pid: PID_OPTION },
  },

  async run(input, call) {
    call.progress(`Reading the stacks of ${input.container}`);
    return { workers: await readStacks(workersOptionsOf(input, call), call.note, call.signal) };
  },
});
