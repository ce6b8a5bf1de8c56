import * as z from "zod";
import { isErrorCode, PodbreakError } from "../errors.js";

/**
 * The calls that a Python peer answers. The table types the host's calls, and `scripts/python-types.ts` writes the
 * peer's types from it. No parameter is optional, so that a call with a misspelt one lacks one.
 */
export type MethodTable = Record<string, { params: z.ZodRawShape; result: z.ZodType }>;

export type ParamsOf<Method extends MethodTable[string]> = z.input<z.ZodObject<Method["params"]>>;
export type ResultOf<Method extends MethodTable[string]> = z.output<Method["result"]>;

/** The tables share these, since each schema that is built adds to the time that podbreak takes to start. */
export const [Int, Float, Text, Bool, None] = [z.int(), z.number(), z.string(), z.boolean(), z.null()];
export const Texts = z.array(Text);
export const TextMap = z.record(Text, Text);

/** An error as the relay and the agent send it. */
export const RemoteError = z
  .object({
    code: Text,
    message: Text,
    hint: Text,
    /** A short key for what stood in the way, which the host can act on. */
    blocker: Text.optional(),
    /** The agent's latest faults. */
    diagnostics: Texts.default([]),
  })
  .transform(({ code, message, hint, blocker, diagnostics }) => {
    return new PodbreakError(isErrorCode(code) ? code : "INTERNAL", message, {
      hint,
      details: { ...(blocker && { blocker }), ...(diagnostics.length > 0 && { agent_diagnostics: diagnostics }) },
    });
  });
