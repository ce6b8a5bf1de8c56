/** What a session shows its users. */
import * as z from "zod";
import { Capture, Frame } from "../probes/shapes.js";

export const Stop = Capture.extend({
  thread_id: z.int(),
  reason: z.string(),
  resumes_in_s: z.number(),
  /** The value, after a step that left a function. */
  returned: z.string().optional(),
  /** Such as `total raised KeyError: 'fr'`, after a step whose function was ended by an exception. */
  unwound: z.string().optional(),
  /** Why podbreak resumed the thread without being asked. Only this capture is left of the stop. */
  resumed: z.string().optional(),
});
export type Stop = z.infer<typeof Stop>;

export const Breakpoint = z.object({
  id: z.string(),
  /** Empty for a breakpoint on an exception. */
  file: z.string(),
  /** Where it bound, which may be later than the line asked for. */
  line: z.int(),
  exception: z.string().optional(),
  condition: z.string().nullable(),
  hit_condition: z.string().optional(),
  log_message: z.string().optional(),
  verified: z.boolean(),
  dap_id: z.int(),
  /** How often its condition held, in all workers together. */
  hits: z.int(),
  /** How often its condition raised, and the latest error. */
  condition_errors: z.int().optional(),
  condition_error: z.string().optional(),
  /** Set by the prompt's `disable`. */
  disabled: z.boolean().optional(),
  /** Why podbreak switched it off. It is then not `verified`. */
  switched_off: z.string().optional(),
  /** How many of a logpoint's lines were dropped, to spare the service. */
  dropped: z.int().optional(),
  /** The editor that set it. */
  owner: z.string().optional(),
});
export type Breakpoint = z.infer<typeof Breakpoint>;

export const Worker = z.object({
  instance: z.string(),
  pid: z.int(),
  python: z.string(),
  way_in: z.string(),
  child: z.boolean().optional(),
});
export type Worker = z.infer<typeof Worker>;

export const Thread = z.object({
  id: z.int(),
  name: z.string(),
  instance: z.string(),
  pid: z.int(),
  stopped: z.boolean(),
  frames: z.array(Frame),
});
export type Thread = z.infer<typeof Thread>;
