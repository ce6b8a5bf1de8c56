import * as z from "zod";
import { outcomeFields, outcomeOf } from "../toolkit/fields/outcome.js";
import { addressFields, sessionFields, sessionOf, threadField } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";

export const continueThread = operation({
  name: "continue",
  description: "Resumes one thread, by default the oldest stop. Returns the next stop if one comes within wait_s.",
  effect: "debug",
  input: z.strictObject({ ...sessionFields, ...threadField, wait_s: z.number().nonnegative().default(0) }),
  output: z.object({ ...addressFields, ...outcomeFields }),

  async run(input, call) {
    const { session, host, port } = sessionOf(input, call);
    await session.continue(input.thread_id);
    return { host, port, ...outcomeOf(session, await session.waitForStop(call.patience(input.wait_s), call.signal)) };
  },
});
