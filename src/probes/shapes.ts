/** What probes and sessions show of a process. Files and lines are the checkout's wherever it has them. */
import * as z from "zod";

export const Variable = z.object({
  name: z.string(),
  value: z.string(),
  type: z.string(),
  ref: z.int().optional(),
  redacted: z.boolean().optional(),
  truncated: z.boolean().optional(),
  /** Set for a field that a renderer made up, which no attribute of that name holds. */
  virtual: z.boolean().optional(),
});
export type Variable = z.infer<typeof Variable>;

export const Place = z.object({ name: z.string(), file: z.string(), line: z.int() });
export type Place = z.infer<typeof Place>;

export const Frame = Place.extend({
  id: z.int(),
  /** How many library frames, left out of the list, lie between this one and the next. */
  folded: z.int().optional(),
  /** Those of the first frame are cut short here; the capture's own `locals` has them whole. */
  locals: z.array(Variable).optional(),
  /** Set when there are more locals than were listed. */
  truncated: z.boolean().optional(),
});
export type Frame = z.infer<typeof Frame>;

export const Exception = z.object({
  type: z.string(),
  message: z.string(),
  /** Where it was raised, which may be in a library. */
  raised_at: Place.optional(),
  /** How a `cause` led to the exception above it: by `raise from`, by being handled, or as a group's first member. */
  link: z.enum(["cause", "context", "member"]).optional(),
  get cause() {
    return Exception.optional();
  },
});
export type Exception = z.infer<typeof Exception>;

/** The outcome of one of a snapshot's expressions. With an `error`, `result` and `type` are null. */
export const Evaluation = z.object({
  expression: z.string(),
  result: z.string().nullable(),
  type: z.string().nullable(),
  error: z.string().optional(),
  /** What it printed. */
  output: z.string().optional(),
  redacted: z.boolean().optional(),
  truncated: z.boolean().optional(),
});
export type Evaluation = z.infer<typeof Evaluation>;

/** A request that the service got. It has no `status` if it was not answered by then. */
export const Request = z.object({
  id: z.string(),
  method: z.string(),
  path: z.string(),
  headers: z.record(z.string(), z.string()),
  body: z.string(),
  status: z.int().nullable(),
  duration_ms: z.number(),
  /** Set when part of it is not shown. */
  truncated: z.boolean().optional(),
});
export type Request = z.infer<typeof Request>;

/** The answer to a request that podbreak sent. */
export const Response = z.object({ status: z.int(), body: z.string() });
export type Response = z.infer<typeof Response>;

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
  /** The module's globals that the line names. */
  globals: z.array(Variable).optional(),
  exception: Exception.optional(),
  evaluations: z.array(Evaluation).optional(),
  request: Request.optional(),
});
export type Capture = z.infer<typeof Capture>;
