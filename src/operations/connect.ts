import * as z from "zod";
import { mention } from "../hints.js";
import { addressTarget } from "../runtime/address.js";
import { addressFields, foreignAddress, sessionFields, sessionOf } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";

export const connect = operation({
  name: "connect",
  description: "Checks whether a session or a debugpy is at an address.",
  effect: "read",
  input: z.strictObject(sessionFields),
  output: z.object({ ...addressFields, listening: z.boolean(), next_steps: z.array(z.string()) }),

  async run(input, call) {
    const foreign = foreignAddress(input, call);
    if (!foreign) {
      const { host, port, session } = sessionOf(input, call);
      const next_steps = [`Set a breakpoint with ${mention.operation("set_breakpoint")}.`];
      return { host, port, listening: session.debuggees.length > 0, next_steps };
    }
    call.admit(addressTarget(foreign));
    const { answersAt } = await import("../workers/at-address.js");
    const listening = await answersAt(foreign, call.signal);
    const next = listening
      ? `Call ${mention.operation("session_start")} with this address.`
      : `Call ${mention.operation("attach")}, which needs no listener.`;
    return { ...foreign, listening, next_steps: [next] };
  },
});
