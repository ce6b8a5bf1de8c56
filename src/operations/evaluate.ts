import * as z from "zod";
import { sessionFields, sessionOf } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";

export const evaluate = operation({
  name: "evaluate",
  description:
    "Runs a Python expression or statements in a stopped frame of the live service. Assignments take effect.",
  effect: "execute",
  input: z.strictObject({
    ...sessionFields,
    expression: string("code").min(1).max(100_000),
    frame_id: z.int().optional(),
    context: string("text").default("repl"),
    timeout_s: z.number().positive().default(10),
  }),
  output: z.object({
    expression: z.string(),
    result: z.string().nullable(),
    type: z.string().nullable(),
    ref: z.int().optional(),
    redacted: z.boolean().optional(),
    truncated: z.boolean().optional(),
  }),

  async run(input, call) {
    const { expression, frame_id: frame } = input;
    const stop = sessionOf(input, call).session.stopOf({ frame });
    const variable = await stop.evaluate(
      frame ?? stop.focusFrame,
      expression,
      call.patience(input.timeout_s),
      call.signal,
      call.settings.redact !== false,
    );
    if (!variable) return { expression, result: null, type: null };
    const { name, value, ...rest } = variable;
    return { expression, result: value, ...rest };
  },
});
