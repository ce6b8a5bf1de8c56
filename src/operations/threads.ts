import * as z from "zod";
import { Thread } from "../debugger/shapes.js";
import { sessionFields, sessionOf } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";

export const threads = operation({
  name: "threads",
  description: "Lists every worker's threads, with all frames of the stopped ones.",
  effect: "read",
  input: z.strictObject(sessionFields),
  output: z.object({ threads: z.array(Thread) }),
  run: async (input, call) => ({ threads: await sessionOf(input, call).session.threads(call.signal) }),
});
