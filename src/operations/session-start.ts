import * as z from "zod";
import { WaitForClient } from "../agent/listener/wait-for-client.js";
import { hasCode, PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { addressTarget, type TcpAddress } from "../runtime/address.js";
import { foreignAddress, SessionStatus, sessionFields, sessionOf, statusOf } from "../toolkit/fields/session.js";
import { mappingsField, type TargetInput, targetFields } from "../toolkit/fields/target.js";
import { openSession } from "../toolkit/open-session.js";
import { type Call, operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";
import { attach } from "./attach.js";

export const sessionStart = operation({
  name: "session_start",
  description: "Returns the session at an address, else attaches to `container` or to the debugpy there.",
  effect: "debug",
  input: z.strictObject({
    ...sessionFields,
    ...targetFields,
    container: string("target").optional().describe("A target"),
    ...mappingsField,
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
      call.note(`The session keeps the mappings that it proved. Pass others to ${mention.operation("attach")}.`);
    return statusOf(sessionOf(foreign ?? address, call), call);
  },
});

/** Opens a session on a listening debugpy, and names it by that address. Editors get a port of their own. */
async function startAt(address: TcpAddress, input: Partial<TargetInput>, call: Call): Promise<void> {
  const container = addressTarget(address);
  call.admit(container);
  const waitForClient = new WaitForClient();
  const entry = await openSession({ ...input, container, port: 0 }, waitForClient, call).catch((error) => {
    if (!hasCode(error, "TARGET_NOT_FOUND")) throw error;
    throw new PodbreakError("NO_SESSION", error.message, {
      hint: `Start a session with ${mention.operation("attach")}.`,
      cause: error,
    });
  });
  Object.assign(entry, address, { aliases: entry.endpoint ? [{ host: entry.host, port: entry.port }] : [] });
  await waitForClient.release();
}
