import { z } from "zod";
import type { PodbreakError } from "../../errors.js";
import type { Operation } from "./operation.js";

const Failure = z.object({
  code: z.string(),
  message: z.string(),
  hint: z.string(),
  retryable: z.boolean(),
  details: z.record(z.string(), z.unknown()),
});
export type Failure = z.infer<typeof Failure>;

export type Success<Op extends Operation> = { ok: true; notes: string[] } & z.output<Op["output"]>;
export type Result<Op extends Operation = Operation> = Success<Op> | { ok: false; notes: string[]; error: Failure };

export function failureOf({ code, message, hint, retryable, details }: PodbreakError): Failure {
  return { code, message, hint, retryable, details };
}

/** Fits successes and failures alike. */
export function resultSchema({ output }: Operation): z.ZodObject {
  return z.object({
    ok: z.boolean(),
    notes: z.array(z.string()),
    ...output.partial().shape,
    error: Failure.optional(),
  });
}
