import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { RequestId } from "@modelcontextprotocol/sdk/types.js";
import type { JsonSchemaValidator, jsonSchemaValidator } from "@modelcontextprotocol/sdk/validation";
import * as z from "zod";
import type { CallOptions } from "../toolkit/toolkit.js";
import { MAX_TIMER_MS } from "../waiting.js";

const Answer = z.object({ approve: z.boolean() });

/** Checks the answer to the one question that the server asks. The SDK's general validator is slow to load. */
export const answerValidator: jsonSchemaValidator = {
  getValidator<T>(): JsonSchemaValidator<T> {
    // The SDK chooses `T`, and validates only answers to the question below.
    return (input) =>
      Answer.safeParse(input).success
        ? { valid: true, data: input as T, errorMessage: undefined }
        : { valid: false, data: undefined, errorMessage: "approve must be true or false" };
  },
};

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
        // The call's own deadline ends the wait.
        { relatedRequestId, signal, timeout: MAX_TIMER_MS },
      )
      .catch(() => undefined);
    return answer?.action === "accept" && answer.content?.approve === true;
  };
}
