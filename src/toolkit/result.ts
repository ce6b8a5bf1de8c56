import * as z from "zod";
import type { PodbreakError } from "../errors.js";
import type { RuntimeIdentity } from "../runtime/runtime.js";
import type { Operation } from "./operation.js";
import { REDACTED } from "./redaction/marks.js";

const Failure = z.object({
  code: z.string(),
  message: z.string(),
  hint: z.string(),
  retryable: z.boolean(),
  details: z.record(z.string(), z.unknown()),
});
export type Failure = z.infer<typeof Failure>;

type Remarks = {
  notes: string[];
  /** Set if a secret was masked anywhere in the result. */
  redacted?: boolean;
  truncated?: boolean;
  /** The engine or cluster that the call turned to, if it did. */
  runtime?: RuntimeIdentity;
};

export type Success<Op extends Operation> = { ok: true } & Remarks & z.output<Op["output"]>;
export type Result<Op extends Operation = Operation> = Success<Op> | ({ ok: false; error: Failure } & Remarks);

export function failureOf({ code, message, hint, retryable, details }: PodbreakError): Failure {
  return { code, message, hint, retryable, details };
}

/** Sets `redacted` on a result in which a secret was masked. */
export function flagged(result: Result): Result {
  return JSON.stringify(result).includes(REDACTED) ? { ...result, redacted: true } : result;
}

/** What a result has beside its operation's output. It fits successes and failures alike. */
export const Envelope = z.object({
  ok: z.boolean(),
  notes: z.array(z.string()),
  redacted: z.boolean().optional(),
  truncated: z.boolean().optional(),
  runtime: z.record(z.string(), z.string()).optional(),
  error: Failure.optional(),
});
