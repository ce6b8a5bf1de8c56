import * as z from "zod";
import { Place, Variable } from "../shapes.js";

/** The likeliest cause of a hang first. */
export const STATES = [
  "crashed",
  "holds_gil",
  "deadlocked",
  "blocking",
  "busy",
  "blocked",
  "waiting",
  "working",
  "idle",
] as const;
export const State = z.enum(STATES);
export type State = z.infer<typeof State>;

export const StackFrame = Place.extend({
  /** How many library frames, left out of the list, lie between this one and the next. */
  folded: z.int().optional(),
  /** Set for a frame of compiled code. Its `file` is its library, unless that has debugging symbols. */
  native: z.boolean().optional(),
  /** The text of the line, for the application's innermost frame. */
  source: z.string().optional(),
  locals: z.array(Variable).optional(),
});
export type StackFrame = z.infer<typeof StackFrame>;

/** Threads or tasks that have the same stack. `names` has the first few of the `count`. */
export const Group = z.object({
  names: z.array(z.string()),
  count: z.int(),
  state: State,
  /** The first few requests or jobs that they work for. */
  requests: z.array(z.string()).optional(),
  waits_for: z.string().optional(),
  frames: z.array(StackFrame),
});
export type Group = z.infer<typeof Group>;

export const WorkerStacks = z.object({
  instance: z.string(),
  pid: z.int(),
  threads: z.array(Group),
  tasks: z.array(Group),
  /** Why this worker's stacks could not be read. */
  error: z.string().optional(),
});
export type WorkerStacks = z.infer<typeof WorkerStacks>;

export const Stacks = z.object({
  /** True if every worker was read, and nothing in them stood still or kept a CPU busy in the application's code. */
  healthy: z.boolean(),
  summary: z.string(),
  workers: z.array(WorkerStacks),
});
export type Stacks = z.infer<typeof Stacks>;
