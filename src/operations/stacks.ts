import { resolve } from "node:path";
import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { readCoreStacks } from "../probes/stacks/core.js";
import { readStacks } from "../probes/stacks/live.js";
import { Stacks } from "../probes/stacks/shapes.js";
import {
  checkoutOf,
  injectionFields,
  PID_OPTION,
  targetFields,
  withTarget,
  workersOptionsOf,
} from "../toolkit/fields/target.js";
import { operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";

export const stacks = operation({
  name: "stacks",
  description:
    "For a hung service: which threads and asyncio tasks are stuck, where, for which request, and what they wait for. " +
    "The likeliest cause comes first. Pauses nothing. With `core`, reads a crashed process's core file.",
  effect: "debug",
  amount: "all",
  input: z.strictObject({
    ...targetFields,
    container: targetFields.container.optional(),
    ...injectionFields,
    locals: z.boolean().optional(),
    native: z.boolean().optional().describe("Add C frames; stops the worker for a moment"),
    all: z.boolean().optional().describe("Idle threads and all frames"),
    core: string("local_path").optional().describe("A local core file"),
    root: string("local_path").optional().describe("The image's files, for `core`"),
  }),
  output: Stacks,
  command: {
    usage: "stacks [target]",
    summary: "Show what a hung or crashed service is stuck in",
    examples: ["stacks compose/api", "stacks deploy/api --locals --native", "stacks --core core.7 --root ./image"],
    options: {
      locals: ["--locals", "add the variables of your own frames"],
      native: ["--native", "add C frames, for which each worker is stopped for a moment"],
      all: ["--all", "show idle threads and tasks, and every frame"],
      core: ["--core <file>", "read this core file instead of a target"],
      root: ["--root <dir>", "the image's files, which --core needs unless it ran on this machine"],
      pid: PID_OPTION,
    },
  },

  async run({ locals = false, native = false, all = false, core, root, ...input }, call) {
    const { masking, note, signal } = call;
    if (core === undefined ? root !== undefined : input.container !== undefined) {
      const [coreName, rootName] = [mention.argument("core"), mention.argument("root")];
      throw new PodbreakError("INVALID_ARGUMENT", `Give a target, or else ${coreName} with or without ${rootName}.`, {
        hint: "A core file is read on this machine, with no container.",
      });
    }
    if (core !== undefined) {
      const checkout = checkoutOf(input, call);
      const paths = { file: resolve(checkout.root, core), root: resolve(checkout.root, root ?? "/") };
      call.progress(`Reading ${core}`);
      return readCoreStacks({ ...paths, checkout, all, masking, note }, signal);
    }
    const workers = workersOptionsOf(withTarget(input), call);
    call.progress(`Reading the stacks of ${input.container}`);
    return readStacks({ ...workers, locals, native, all, masked: call.isMasked, masking, note }, signal);
  },
});
