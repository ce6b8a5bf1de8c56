import * as z from "zod";
import { sessionFields, sessionOf } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";

export const evaluate = operation({
  name: "evaluate",
  description:
    "Runs a Python expression or statements in a stopped frame of the live service. Assignments take effect, " +
    "`await` works, and `__exception__` is the stop's exception.",
  effect: "execute",
  input: z.strictObject({
    ...sessionFields,
    expression: string("code").min(1).max(100_000),
    frame_id: z.int().optional(),
    context: string("text").default("repl").describe("Unused"),
    timeout_s: z.number().positive().default(10),
  }),
  output: z.object({
    expression: z.string(),
    result: z.string().nullable(),
    type: z.string().nullable(),
    /** What the code printed. It does not reach the service's log. */
    output: z.string(),
    ref: z.int().optional(),
    redacted: z.boolean().optional(),
    truncated: z.boolean().optional(),
  }),

  async run(input, call) {
    const { expression, frame_id: frame } = input;
    const stop = sessionOf(input, call).session.stopOf({ frame });
    const { result: variable, output } = await stop.evaluate(
      frame ?? stop.focusFrame,
      expression,
      call.patience(input.timeout_s),
      call.signal,
      call.isMasked,
    );
    if (!variable) return { expression, result: null, type: null, output };
    const { name, value, virtual, ...rest } = variable;
    return { expression, result: value, ...rest, output };
  },
});
