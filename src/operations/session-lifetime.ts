import { z } from "zod";
import { attach } from "./attach.js";
import { SessionStatus, sessionFields, sessionOf, statusOf } from "./fields/session.js";
import { Mapping, targetFields } from "./fields/target.js";
import { operation } from "./pipeline/operation.js";

export const sessionStart = operation({
  name: "session_start",
  description: "Returns the session at an address. If there is none, attaches to `container`.",
  effect: "debug",
  input: z.strictObject({
    ...sessionFields,
    ...targetFields,
    container: z.string().optional(),
    path_mappings: z.array(Mapping).optional(),
  }),
  output: SessionStatus,

  async run({ host, ...input }, call) {
    const open = call.sessions.find({ host, port: input.port });
    const isWanted =
      open && (input.port !== undefined || [undefined, open.session.options.target].includes(input.container));
    if (isWanted && input.path_mappings)
      call.note("The session keeps the mappings that it proved. Pass others to debugpy_attach.");
    const address =
      isWanted || !input.container ? { host, port: input.port } : await attach.run(attach.input.parse(input), call);
    return statusOf(sessionOf(address, call), call);
  },
});

export const sessionStatus = operation({
  name: "session_status",
  description: "Shows a session's workers, breakpoints and stops. Changes nothing.",
  effect: "read",
  input: z.strictObject(sessionFields),
  output: SessionStatus,
  run: async (input, call) => statusOf(sessionOf(input, call), call),
});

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
