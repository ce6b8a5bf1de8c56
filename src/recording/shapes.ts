/** What results show of a recording. Steps are numbered from 1, and a call is known by its first step. */
import * as z from "zod";
import { Request, Variable } from "../probes/shapes.js";
import { RecordedException } from "./format.js";

const place = { file: z.string(), line: z.int() };
const repeats = { step: z.int(), count: z.int(), duration_ms: z.number(), ...place, error: z.string().optional() };

export const CallSummary = z.object({
  step: z.int(),
  depth: z.int(),
  function: z.string(),
  ...place,
  arguments: z.record(z.string(), z.string()),
  returned: z.string().optional(),
  raised: z.string().optional(),
  /** With `repeated`, the total of all those calls. */
  duration_ms: z.number(),
  /** How many calls of this function its caller made from that line. Of the others, only unusual ones are listed. */
  repeated: z.int().optional(),
  /** Set if it was still running when the recording ended. */
  unfinished: z.boolean().optional(),
});
export type CallSummary = z.infer<typeof CallSummary>;

export const Recording = z.object({
  id: z.string(),
  instance: z.string(),
  pid: z.int(),
  request: Request.optional(),
  steps: z.int(),
  truncated: z.boolean(),
  /** Without most of the time that recording took, as all times here are. */
  duration_ms: z.number(),
  calls: z.array(CallSummary),
  /** `outcome` is that of its last replacement, if any. A `routine` one only answered a lookup, as for `hasattr`. */
  exceptions: z.array(RecordedException.extend({ outcome: z.enum(["raised", "swallowed", "routine"]) })),
  queries: z.array(z.object({ statement: z.string(), ...repeats })),
  outgoing: z.array(z.object({ method: z.string(), url: z.string(), status: z.int().nullable(), ...repeats })),
  /** The lines that took longest, without the calls that they made, unless those were folded. */
  slowest: z.array(
    z.object({ step: z.int(), function: z.string(), ...place, source: z.string(), duration_ms: z.number() }),
  ),
  /** How many entries of each list were left out to keep this small. */
  omitted: z.record(z.string(), z.int()).optional(),
});
export type Recording = z.infer<typeof Recording>;

/** One step of a call. `changes` is what its line did; `folded` lines came before it, and have no step. */
export const CallLine = z.object({
  step: z.int(),
  ...place,
  source: z.string(),
  changes: z.array(Variable),
  folded: z.int().optional(),
  returned: z.string().optional(),
  raised: z.string().optional(),
});
export type CallLine = z.infer<typeof CallLine>;

/** A value at the first step that has it, with the line that gave it. */
export const RecordedValue = z.object({
  step: z.int(),
  function: z.string(),
  ...place,
  name: z.string(),
  value: z.string(),
  redacted: z.boolean().optional(),
});
export type RecordedValue = z.infer<typeof RecordedValue>;
