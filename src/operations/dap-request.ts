import * as z from "zod";
import { sessionFields, sessionOf } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";
import { string, tagged } from "../toolkit/tags.js";

export const dapRequest = operation({
  name: "dap_request",
  description: "Sends a session one DAP request, as an editor would. It may run code in the service.",
  effect: "execute",
  optIn: true,
  input: z.strictObject({
    ...sessionFields,
    command: string("code").min(1).describe("Such as stackTrace"),
    arguments: tagged("code", z.record(z.string(), z.unknown())).default({}),
  }),
  output: z.object({ command: z.string(), success: z.boolean(), message: z.string().nullable(), body: z.unknown() }),

  async run(input, call) {
    const { connectionTo } = await import("../editor/in-process.js");
    const connection = connectionTo(sessionOf(input, call).session);
    const { command, success, message, body } = await connection.request(input.command, input.arguments, call.signal);
    return { command, success, message: message ?? null, body: body ?? null };
  },
});
