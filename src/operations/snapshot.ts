import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { parseLocation } from "../session/location.js";
import { type HttpRequest, parseRequest } from "../session/request.js";
import { Capture, ExceptionName } from "../session/shapes.js";
import { takeSnapshots } from "../session/snapshot.js";
import { fleetOptionsOf, injectionFields, Port, targetFields } from "./fields/target.js";
import { operation } from "./pipeline/operation.js";
import { planFor } from "./steps/planned.js";

const MAX_HITS = 100;
/** Arming and leaving take time too. */
const OVERHEAD_S = 5;

export const snapshot = operation({
  name: "snapshot",
  description:
    "Captures stack and locals at a line or where an exception is raised, on all workers, without pausing; then detaches. " +
    "By default at the plan's first target. `request` and `replay` send a real request to the service.",
  effect: "debug",
  input: z.strictObject({
    ...targetFields,
    ...injectionFields,
    at: z.array(z.string()).max(20).default([]).describe('FILE:LINE, FILE:"statement" or a function'),
    exception: ExceptionName.optional(),
    condition: z.string().optional(),
    hits: z.int().positive().max(MAX_HITS).default(1),
    request: z.string().optional().describe("Such as 'GET /orders/7'; sent once armed"),
    request_port: Port.optional(),
    replay: z.boolean().optional().describe("Send the plan's failing GET or HEAD again"),
    timeout_s: z.number().positive().max(86_400).default(30),
  }),
  output: z.object({ snapshots: z.array(Capture) }),

  async run(input, call) {
    if (input.request !== undefined && input.replay) {
      throw new PodbreakError("INVALID_ARGUMENT", "Both a request and a replay were asked for.", {
        hint: "Choose one.",
      });
    }
    const at = input.at.map(parseLocation);
    let request = input.request === undefined ? undefined : parseRequest(input.request);
    const hasTrigger = at.length > 0 || input.exception !== undefined;
    if (!hasTrigger || input.replay) {
      const { place, endpoint } = await planFor(input, call);
      if (input.replay) request = replayOf(endpoint);
      if (!hasTrigger && !place) {
        throw new PodbreakError("INVALID_ARGUMENT", "The plan has no line to capture at.", {
          hint: "Name one with --at (at).",
        });
      }
      if (!hasTrigger && place) at.push(place);
    }

    call.progress(`Arming ${input.container}`);
    const { exception, condition, hits, request_port: port } = input;
    const seconds = Math.max(call.patience(input.timeout_s + OVERHEAD_S) - OVERHEAD_S, Math.min(input.timeout_s, 1));
    const watch = { at, exception, condition, hits, seconds, request, port, note: call.note, progress: call.progress };
    return {
      snapshots: await takeSnapshots(
        { ...(await fleetOptionsOf(input, call)), ...watch, masked: call.settings.redact !== false },
        call.signal,
      ),
    };
  },
});

/** Only a request that is meant to change nothing is sent again. */
function replayOf(endpoint: string | undefined): HttpRequest {
  const request = endpoint === undefined ? undefined : parseRequest(endpoint);
  if (request && ["GET", "HEAD"].includes(request.method)) return request;
  const problem = request
    ? `The failing request is ${endpoint}, and only GET and HEAD are replayed.`
    : "The logs show no failing request to replay.";
  throw new PodbreakError("INVALID_ARGUMENT", problem, {
    hint: "Leave out --replay (replay), and send a request yourself while the snapshot waits.",
  });
}
