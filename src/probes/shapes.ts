/** What probes and sessions show of a process. Files and lines are the checkout's wherever it has them. */
import * as z from "zod";

export const Variable = z.object({
  name: z.string(),
  value: z.string(),
  type: z.string(),
  ref: z.int().optional(),
  redacted: z.boolean().optional(),
  truncated: z.boolean().optional(),
});
export type Variable = z.infer<typeof Variable>;

export const Place = z.object({ name: z.string(), file: z.string(), line: z.int() });
export type Place = z.infer<typeof Place>;

export const Frame = Place.extend({
  id: z.int(),
  /** How many library frames, left out of the list, lie between this one and the next. */
  folded: z.int().optional(),
});
export type Frame = z.infer<typeof Frame>;

export const Capture = z.object({
  instance: z.string(),
  pid: z.int(),
  file: z.string(),
  line: z.int(),
  function: z.string(),
  /** Numbered lines around `line`, which is marked with `>`. */
  source: z.string(),
  frames: z.array(Frame),
  locals: z.array(Variable),
  /** Set when there are more locals than were listed. */
  truncated: z.boolean().optional(),
  exception: z.object({ type: z.string(), message: z.string() }).optional(),
});
export type Capture = z.infer<typeof Capture>;
