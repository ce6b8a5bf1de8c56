import * as z from "zod";
import { Heap, watchHeap } from "../probes/heap.js";
import { injectionFields, PID_OPTION, targetFields, workersOptionsOf } from "../toolkit/fields/target.js";
import { windowOf } from "../toolkit/fields/window.js";
import { operation } from "../toolkit/operation.js";

export const heap = operation({
  name: "heap",
  description:
    "For a service that leaks memory: the containers that kept growing for a while, each with the path that holds it, " +
    "and the growth of RSS. It needs traffic meanwhile. Pauses nothing.",
  effect: "debug",
  input: z.strictObject({ ...targetFields, ...injectionFields, duration_s: z.number().min(1).max(3600).default(30) }),
  output: Heap,
  command: {
    usage: "heap [target]",
    summary: "Show what grows in memory, and what holds it",
    examples: ["heap compose/api", "heap deploy/api --duration 5m"],
    options: { duration_s: ["--duration <duration>", "how long to watch (default: 30 s)"], pid: PID_OPTION },
  },

  run(input, call) {
    const { masking, note, progress, signal } = call;
    const seconds = windowOf(input.duration_s, call);
    return watchHeap({ ...workersOptionsOf(input, call), seconds, masking, note, progress }, signal);
  },
});
