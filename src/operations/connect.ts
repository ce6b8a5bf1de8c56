import { z } from "zod";
import { addressFields, sessionFields, sessionOf } from "./fields/session.js";
import { operation } from "./pipeline/operation.js";

export const connect = operation({
  name: "connect",
  description: "Checks that a session is open at an address. Changes nothing.",
  effect: "read",
  input: z.strictObject(sessionFields),
  output: z.object({ ...addressFields, listening: z.boolean(), next_steps: z.array(z.string()) }),

  async run(input, call) {
    const { host, port, session } = sessionOf(input, call);
    return {
      host,
      port,
      listening: session.members.length > 0,
      next_steps: ["Set a breakpoint with debugpy_set_breakpoint."],
    };
  },
});
