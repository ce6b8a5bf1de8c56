import * as z from "zod";
import { outcomeFields, outcomeOf } from "../toolkit/fields/outcome.js";
import { sessionFields, sessionOf } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";

export const waitForStop = operation({
  name: "wait_for_stop",
  description:
    "Waits for a thread to stop, and returns its source, stack and locals. An earlier stop that still holds counts.",
  effect: "read",
  input: z.strictObject({ ...sessionFields, timeout_s: z.number().nonnegative().default(30) }),
  output: z.object(outcomeFields),

  async run(input, call) {
    const { session } = sessionOf(input, call);
    const stop = await session.waitForStop(call.patience(input.timeout_s), call.signal);
    if (!stop && session.exitCode === undefined) (await session.whyNoStop(call.signal)).forEach(call.note);
    return outcomeOf(session, stop);
  },
});
