import * as z from "zod";
import { Thread } from "../session/shapes.js";
import { sessionFields, sessionOf } from "./fields/session.js";
import { operation } from "./pipeline/operation.js";

export const threads = operation({
  name: "threads",
  description: "Lists every worker's threads, with all frames of the stopped ones. Changes nothing.",
  effect: "read",
  input: z.strictObject(sessionFields),
  output: z.object({ threads: z.array(Thread) }),
  run: async (input, call) => ({ threads: await sessionOf(input, call).session.threads(call.signal) }),
});
