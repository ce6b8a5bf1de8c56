/** The arguments that `snapshot` and `record` share: which requests they take, what they send, and how they wait. */
import * as z from "zod";
import type { RequestFilter } from "../../agent/request-protocol.js";
import { PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import { ANY_REQUEST, parseCondition, parseStatus } from "../../probes/requests/choice.js";
import { type HttpRequest, parseRequest } from "../../probes/requests/sending.js";
import { Response } from "../../probes/shapes.js";
import type { KeptRequest } from "../kept.js";
import type { Call } from "../operation.js";
import { string, tagged } from "../tags.js";
import { injectionFields, Port, type TargetInput, targetFields, targetOf } from "./target.js";

export const WAIT_S = 30;
export const BACKGROUND_WAIT_S = 300;

export const onlyField = {
  only: z
    .array(string("text").max(1000))
    .max(10)
    .optional()
    .describe("All must match: 'POST /orders/*', 'X-Debug: me'"),
};

export const childrenField = {
  configure_subprocess: z.boolean().optional().describe("False leaves child processes alone"),
};

export const waitingFields = {
  ...targetFields,
  container: targetFields.container.optional(),
  ...injectionFields,
  ...onlyField,
  ...childrenField,
  status: tagged("text", z.union([z.string(), z.int()]))
    .optional()
    .describe("Such as 5xx or 422"),
  slower_than_s: z.number().positive().max(3600).optional().describe("Wait for a request that takes longer"),
  request: string("request").optional().describe("To send, such as 'GET /orders/7'"),
  headers: z.array(string("request")).optional().describe("'Name: value'"),
  body: string("request").optional().describe("Of request"),
  request_port: Port.optional().describe("The container's port to send to"),
  replay: tagged("request", z.boolean()).optional().describe("Resend the plan's failing GET or HEAD"),
  resend: string("request").optional().describe("A captured request's id; sent with its credentials"),
  wait: z.boolean().optional().describe("False returns probe_id once armed"),
  probe_id: string("text").optional().describe("Collect that result"),
  timeout_s: z.number().positive().max(86_400).optional().meta({ default: WAIT_S }),
};
export type WaitingInput = z.infer<z.ZodObject<typeof waitingFields>>;

export const waitingResultFields = { response: Response.optional(), probe_id: z.string().optional() };

export const ONLY_OPTION = [
  "--only <match>",
  "only requests like 'POST /orders/*' or 'X-Debug: me'; repeatable",
] as const;

export const CHILDREN_OPTION = ["--no-children", "leave the workers' child processes alone"] as const;

export const WAITING_OPTIONS = {
  only: ONLY_OPTION,
  configure_subprocess: CHILDREN_OPTION,
  status: ["--status <status>", "wait for a request that ends so, such as 5xx or 422"],
  slower_than_s: ["--slower-than <duration>", "wait for a request that takes longer"],
  request: ["--request <request>", "send this once armed, such as 'GET /orders/7'"],
  headers: ["-H, --header <header>", "a header of that request, as in curl; repeatable"],
  body: ["-d, --data <text>", "its body, or @FILE, as in curl"],
  replay: ["--replay", "send the plan's failing request again; GET or HEAD only"],
  request_port: ["--request-port <port>", "the container's port to send it to"],
} as const;

function invalid(message: string, hint: string): PodbreakError {
  return new PodbreakError("INVALID_ARGUMENT", message, { hint });
}

/** Null if no argument chooses among requests. */
export function filterOf({ only = [], status, slower_than_s }: Partial<WaitingInput>): RequestFilter | null {
  if (only.length === 0 && status === undefined && slower_than_s === undefined) return null;
  return {
    ...ANY_REQUEST,
    only: only.map(parseCondition),
    status: status === undefined ? null : parseStatus(status),
    slower_than: slower_than_s ?? null,
    is_required: true,
  };
}

/** The request to send, unless that is the plan's. */
export function requestToSend(input: WaitingInput & TargetInput, call: Call): HttpRequest | undefined {
  const { request, headers, body, replay, resend } = input;
  const asked = [request !== undefined && "a request", replay && "a replay", resend !== undefined && "a resend"].filter(
    Boolean,
  );
  if (asked.length > 1) throw invalid(`Both ${asked[0]} and ${asked[1]} were asked for.`, "Choose one.");
  if (request === undefined && (body !== undefined || (headers?.length && !replay)))
    throw invalid("There are headers or a body, but no request to send.", `Add ${mention.argument("request")}.`);
  if (resend !== undefined) return capturedRequest(resend, input, call).request;
  return request === undefined ? undefined : parseRequest(request, headers, body);
}

/** The captured request with that id. Throws unless it may be sent to the target again. */
export function capturedRequest(id: string, input: TargetInput, call: Call): KeptRequest {
  const kept = call.kept.requests.require(id);
  if (kept.target !== targetOf(input, call).key)
    throw invalid("That request was captured at another target.", "Its credentials go only where they went before.");
  if (kept.isWhole) return kept;
  throw invalid(
    "The body of that request was not captured whole, so it cannot be sent again.",
    `It was too large, or the service did not read it. Send one with ${mention.argument("request")}.`,
  );
}

/** Only a request that is meant to change nothing is sent again. */
export function replayOf(endpoint: string | undefined, headers?: string[]): HttpRequest {
  const request = endpoint === undefined ? undefined : parseRequest(endpoint, headers);
  if (request && ["GET", "HEAD"].includes(request.method)) return request;
  throw invalid(
    request
      ? `The failing request is ${endpoint}, and only GET and HEAD are replayed.`
      : "The logs show no failing request to replay.",
    `Leave out ${mention.argument("replay")}, and wait for the next one with ${mention.argument("status")} 5xx.`,
  );
}
