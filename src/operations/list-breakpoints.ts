import * as z from "zod";
import { Breakpoint } from "../debugger/shapes.js";
import { sessionFields, sessionOf } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";

export const listBreakpoints = operation({
  name: "list_breakpoints",
  description: "Lists a session's breakpoints, where each bound, and its hits.",
  effect: "read",
  input: z.strictObject(sessionFields),
  output: z.object({ breakpoints: z.array(Breakpoint) }),
  run: async (input, call) => ({ breakpoints: await sessionOf(input, call).session.breakpoints.recount(call.signal) }),
});
