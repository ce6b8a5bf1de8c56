import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { RequestId } from "@modelcontextprotocol/sdk/types.js";
import type { CallOptions } from "../operations/pipeline/toolkit.js";

/** The call's own deadline ends the wait. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** Asks the client's user, if the client can do that. Anything but a clear yes is a no. */
export function approverFor(server: Server, relatedRequestId: RequestId): CallOptions["approve"] {
  if (!server.getClientCapabilities()?.elicitation?.form) return undefined;
  return async (message, signal) => {
    const answer = await server
      .elicitInput(
        {
          message,
          requestedSchema: {
            type: "object",
            properties: { approve: { type: "boolean", title: "Allow this call", default: false } },
            required: ["approve"],
          },
        },
        { relatedRequestId, signal, timeout: NO_TIMEOUT_MS },
      )
      .catch(() => undefined);
    return answer?.action === "accept" && answer.content?.approve === true;
  };
}
