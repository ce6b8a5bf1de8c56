import * as z from "zod";
import { hasCode, PodbreakError } from "../errors.js";
import { StartLine } from "../listener/start-line.js";
import { addressTarget } from "../runtime/target.js";
import { attach } from "./attach.js";
import { foreignAddress, SessionStatus, sessionFields, sessionOf, statusOf } from "./fields/session.js";
import { Mapping, type TargetInput, targetFields } from "./fields/target.js";
import { type Call, operation } from "./pipeline/operation.js";
import type { Address } from "./pipeline/sessions.js";
import { openSession } from "./steps/opening.js";

export const sessionStart = operation({
  name: "session_start",
  description: "Returns the session at an address, else attaches to `container` or to the debugpy there.",
  effect: "debug",
  input: z.strictObject({
    ...sessionFields,
    ...targetFields,
    container: z.string().optional(),
    path_mappings: z.array(Mapping).optional(),
  }),
  output: SessionStatus,

  async run({ host, ...input }, call) {
    const address = { host, port: input.port };
    const open = call.sessions.find(address);
    const isWanted =
      open && (input.port !== undefined || [undefined, open.session.options.target].includes(input.container));
    if (!isWanted && input.container) {
      return statusOf(sessionOf(await attach.run(attach.input.parse(input), call), call), call);
    }
    const foreign = foreignAddress(address, call);
    if (foreign) await startAt(foreign, input, call);
    else if (input.path_mappings)
      call.note("The session keeps the mappings that it proved. Pass others to debugpy_attach.");
    return statusOf(sessionOf(foreign ?? address, call), call);
  },
});

/** Such a session goes by the address that the caller knows. Editors get a port of their own. */
async function startAt(address: Required<Address>, input: Partial<TargetInput>, call: Call): Promise<void> {
  const container = addressTarget(address.host, address.port);
  await call.admit(container);
  const startLine = new StartLine();
  const named = await openSession({ ...input, container, port: 0 }, { startLine, listen: true }, call).catch(
    (error) => {
      if (!hasCode(error, "TARGET_NOT_FOUND")) throw error;
      throw new PodbreakError("NO_SESSION", error.message, {
        hint: "Start a session with debugpy_attach.",
        cause: error,
      });
    },
  );
  Object.assign(named, address, { aliases: named.endpoint ? [{ host: named.host, port: named.port }] : [] });
  await startLine.release();
}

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
