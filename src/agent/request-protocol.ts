/** The part of the agent's protocol that is about requests and recordings. Nothing in it is masked by its shape yet. */
import * as z from "zod";
import { Bool, Float, Int, Text, Texts } from "../link/methods.js";

/**
 * A header's value, or else the path, must be the `pieces` with anything between them. The path is decoded, and is
 * tried without its final slash too. With `has_query`, `?` and the query follow it.
 */
export const RequestCondition = z.object({
  header: Text.nullable(),
  method: Text.nullable(),
  pieces: Texts,
  has_query: Bool,
});
export type RequestCondition = z.infer<typeof RequestCondition>;

export const RequestFilter = z.object({
  only: z.array(RequestCondition),
  status: z.object({ low: Int, high: Int }).nullable(),
  slower_than: Float.nullable(),
  skips_health_checks: Bool,
  /** If false, the probe works outside requests too, and in a process whose application cannot be found. */
  is_required: Bool,
});
export type RequestFilter = z.infer<typeof RequestFilter>;

/** How many requests matched; a few of the statuses of those that did not qualify; and a few of the other requests. */
export const RequestTally = z.object({ matched: Int, statuses: Texts, others: Texts });
export type RequestTally = z.infer<typeof RequestTally>;

export const RawHeader = z.object({ name: Text, value: Text });

/** Each character of `target`, a header and `body` stands for one byte. With no status, it has not been answered. */
export const RawRequest = z.object({
  method: Text,
  target: Text,
  headers: z.array(RawHeader),
  body: Text,
  is_whole: Bool,
  status: Int.nullable(),
  seconds: Float,
});
export type RawRequest = z.infer<typeof RawRequest>;

/** Where a failing or slow request was captured. `probes/sightings.ts` has a sentence for each. */
export const Sighting = z.enum(["escaped", "handled", "logged", "raised", "built", "answered", "slow"]);
export type Sighting = z.infer<typeof Sighting>;

export const StepKind = z.enum(["line", "return", "raise"]);
export const RecordingLimit = z.enum(["steps", "bytes", "time", "waiting"]);
export type RecordingLimit = z.infer<typeof RecordingLimit>;

export const RawFunction = z.object({ name: Text, file: Text, line: Int, last_line: Int, parameters: Texts });

/** `hidden` more calls came from the same line of the same caller. A late one is shown from the middle. */
export const RawCall = z.object({
  function: Int,
  parent: Int.nullable(),
  called_at: Int,
  start: Float,
  end: Float.nullable(),
  returned: Text.nullable(),
  raised: Text.nullable(),
  is_late: Bool,
  hidden: Int,
  hidden_seconds: Float,
});

/** A variable with no value has been deleted. */
export const RawChange = z.object({ name: Text, value: Text.nullable(), type: Text, is_global: Bool });

export const RawStep = z.object({
  call: Int,
  line: Int,
  at: Float,
  kind: StepKind,
  changes: z.array(RawChange),
  folded: Int,
  exception: Int.nullable(),
});

export const RawRaised = z.object({
  type: Text,
  message: Text,
  function: Int,
  line: Int,
  step: Int,
  is_handled: Bool,
  is_replaced: Bool,
  count: Int,
});

export const RemoteLine = z.object({ file: Text, line: Int });
export type RemoteLine = z.infer<typeof RemoteLine>;

/** The exception that was being handled as a response with `status` was built, or that left the application. */
export const RawFailure = z.object({ status: Int, type: Text, message: Text, place: RemoteLine.nullable() });

/** A query has no method. `template` is the line that caused it, if that is nearer than the application's function. */
export const RawEffect = z.object({
  method: Text,
  text: Text,
  function: Int.nullable(),
  line: Int,
  template: RemoteLine.nullable(),
  step: Int,
  start: Float,
  seconds: Float,
  count: Int,
  status: Int.nullable(),
  error: Text.nullable(),
});

/** Functions, calls and exceptions are referred to by their index, and steps by their number from 1. */
export const RawRecording = z.object({
  functions: z.array(RawFunction),
  calls: z.array(RawCall),
  steps: z.array(RawStep),
  exceptions: z.array(RawRaised),
  failure: RawFailure.nullable(),
  effects: z.array(RawEffect),
  request: RawRequest.nullable(),
  seconds: Float,
  own_seconds: Float,
  limit: RecordingLimit.nullable(),
  /** Found under a secret's name somewhere in it, and to be hidden everywhere. */
  secrets: Texts,
});
export type RawRecording = z.infer<typeof RawRecording>;
