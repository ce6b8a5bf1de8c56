import * as z from "zod";
import { sessionFields } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";

export const sessionStop = operation({
  name: "session_stop",
  description: "Resumes every thread, switches the debugger off and ends the session. The service keeps running.",
  effect: "debug",
  input: z.strictObject(sessionFields),
  output: z.object({}),

  async run(input, call) {
    await call.sessions.close(call.sessions.require(input));
    return {};
  },
});
