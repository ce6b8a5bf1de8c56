import * as z from "zod";
import { Breakpoint } from "../debugger/shapes.js";
import { PodbreakError } from "../errors.js";
import { ExceptionName, locationOf, placeFields } from "../toolkit/fields/place.js";
import { sessionFields, sessionOf } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";

export const setBreakpoint = operation({
  name: "set_breakpoint",
  description:
    "Sets a breakpoint in every worker, by line, statement text, function or exception. The next request that reaches it stops.",
  effect: "debug",
  input: z.strictObject({
    ...sessionFields,
    ...placeFields,
    statement: string("place").optional().describe("Text of a line in file"),
    exception: ExceptionName.optional().describe("A class's name, raised, uncaught or user_uncaught"),
    expected_content: string("text").optional().describe("Set nothing unless the line has this text"),
    condition: string("code").optional().describe("A Python expression, run in the service"),
    hit_condition: string("text").optional().describe("N, ==N, >=N, >N or %N"),
    log_message: string("code")
      .max(2000)
      .optional()
      .describe("Log this instead of stopping; {expression} is filled in"),
    disabled: z.boolean().optional().describe("Set it switched off"),
  }),
  output: Breakpoint,

  run(input, call) {
    const {
      exception,
      condition,
      hit_condition: hitCondition,
      log_message: logMessage,
      expected_content: expected,
    } = input;
    const onlyForLines = [input.file, input.line, input.statement, input.function, logMessage, expected];
    if (exception !== undefined && onlyForLines.some((given) => given !== undefined)) {
      throw new PodbreakError("INVALID_ARGUMENT", "A breakpoint on an exception has no place and no message.", {
        hint: "Narrow it with a condition instead.",
      });
    }
    const trigger = exception === undefined ? locationOf(input) : { exception };
    const options = { condition, hitCondition, logMessage, expected, isDisabled: input.disabled };
    return sessionOf(input, call).session.breakpoints.add(trigger, options);
  },
});
