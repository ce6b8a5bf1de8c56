import * as z from "zod";
import { SessionStatus, sessionFields, sessionOf, statusOf } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";

export const sessionStatus = operation({
  name: "session_status",
  description: "Shows a session's workers, breakpoints and stops.",
  effect: "read",
  input: z.strictObject(sessionFields),
  output: SessionStatus,
  run: async (input, call) => statusOf(sessionOf(input, call), call),
});
