import * as z from "zod";
import { addressTarget } from "../runtime/target.js";
import { addressFields, foreignAddress, sessionFields, sessionOf } from "./fields/session.js";
import { operation } from "./pipeline/operation.js";

export const connect = operation({
  name: "connect",
  description: "Checks whether a session or a debugpy is at an address. Changes nothing.",
  effect: "read",
  input: z.strictObject(sessionFields),
  output: z.object({ ...addressFields, listening: z.boolean(), next_steps: z.array(z.string()) }),

  async run(input, call) {
    const foreign = foreignAddress(input, call);
    if (!foreign) {
      const { host, port, session } = sessionOf(input, call);
      const next_steps = ["Set a breakpoint with debugpy_set_breakpoint."];
      return { host, port, listening: session.members.length > 0, next_steps };
    }
    await call.admit(addressTarget(foreign.host, foreign.port));
    const { answersAt } = await import("../listener/at-address.js");
    const listening = await answersAt({ kind: "tcp", ...foreign }, call.signal);
    const next = listening
      ? "Call debugpy_session_start with this address."
      : "Call debugpy_attach, which needs no listener.";
    return { ...foreign, listening, next_steps: [next] };
  },
});
