/** A saved recording, format 1. docs/recording-format.md describes it, and every later release must open it. */
import * as z from "zod";
import { Request } from "../probes/shapes.js";

export const FORMAT = 1;

const index = z.int().nonnegative();
const place = { file: z.string(), line: z.int() };

export const Limit = z.enum(["steps", "bytes", "time", "waiting"]);

const Change = z.object({
  name: z.string(),
  value: z.string().nullable(),
  type: z.string(),
  global: z.boolean().optional(),
});
export type Change = z.infer<typeof Change>;

const StoredStep = z.object({
  call: index,
  line: z.int(),
  at_ms: z.number(),
  kind: z.enum(["return", "raise"]).optional(),
  changes: z.array(Change).optional(),
  folded: index.optional(),
  exception: index.optional(),
});
export type StoredStep = z.infer<typeof StoredStep>;

const StoredCall = z.object({
  function: index,
  parent: index.optional(),
  called_at: z.int().optional(),
  start_ms: z.number(),
  duration_ms: z.number(),
  returned: z.string().optional(),
  raised: z.string().optional(),
  unfinished: z.boolean().optional(),
  late: z.boolean().optional(),
  hidden: z.object({ calls: index, duration_ms: z.number() }).optional(),
});
export type StoredCall = z.infer<typeof StoredCall>;

export const RecordedException = z.object({
  step: index,
  type: z.string(),
  message: z.string(),
  ...place,
  /** Whether the application's own code caught it. */
  handled: z.boolean(),
  /** Set if the code that caught it raised another. */
  replaced: z.boolean().optional(),
  /** With the later ones of its type from the same line, which are not listed. */
  count: z.int().optional(),
});
export type RecordedException = z.infer<typeof RecordedException>;

const effect = {
  step: index,
  ...place,
  start_ms: z.number(),
  duration_ms: z.number(),
  count: z.int().positive(),
  error: z.string().optional(),
};

export const RecordingFile = z.object({
  format: z.literal(FORMAT),
  id: z.string(),
  recorded_at: z.string(),
  instance: z.string(),
  pid: z.int(),
  python: z.string(),
  request: Request.optional(),
  duration_ms: z.number(),
  overhead_ms: z.number(),
  limit: Limit.optional(),
  sources: z.array(z.object({ ...place, source: z.string() })),
  functions: z.array(z.object({ name: z.string(), ...place, last_line: z.int(), parameters: z.array(z.string()) })),
  calls: z.array(StoredCall),
  steps: z.array(StoredStep),
  exceptions: z.array(RecordedException),
  queries: z.array(z.object({ statement: z.string(), ...effect })),
  outgoing: z.array(z.object({ method: z.string(), url: z.string(), status: z.int().nullable(), ...effect })),
});
export type RecordingFile = z.infer<typeof RecordingFile>;

/**
 * The path of an entry whose index refers to nothing, or of a call that is its own ancestor. Undefined if there is
 * none.
 */
export function brokenReference({ functions, calls, steps, exceptions, queries, outgoing }: RecordingFile) {
  const call = calls.findIndex((each, at) => each.function >= functions.length || (each.parent ?? -1) >= at);
  if (call >= 0) return `calls.${call}`;
  const step = steps.findIndex((each) => each.call >= calls.length || (each.exception ?? -1) >= exceptions.length);
  if (step >= 0) return `steps.${step}`;
  const [list] =
    Object.entries({ exceptions, queries, outgoing }).find(([, all]) => all.some((each) => each.step > steps.length)) ??
    [];
  return list;
}
