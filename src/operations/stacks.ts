import * as z from "zod";
import { readStacks, WorkerStacks } from "../session/stacks.js";
import { fleetOptionsOf, injectionFields, targetFields } from "./fields/target.js";
import { operation } from "./pipeline/operation.js";

export const stacks = operation({
  name: "stacks",
  description:
    "Shows where every thread and asyncio task of every worker is, for a hung service. Injects briefly; pauses nothing.",
  effect: "debug",
  input: z.strictObject({ ...targetFields, ...injectionFields }),
  output: z.object({ workers: z.array(WorkerStacks) }),

  async run(input, call) {
    call.progress(`Reading the stacks of ${input.container}`);
    return { workers: await readStacks(await fleetOptionsOf(input, call), call.note, call.signal) };
  },
});
