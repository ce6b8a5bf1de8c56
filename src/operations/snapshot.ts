import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { parseLocation } from "../inspect/source/location.js";
import { type HttpRequest, parseRequest } from "../probes/request.js";
import { Capture } from "../probes/shapes.js";
import { takeSnapshots } from "../probes/snapshot.js";
import { ExceptionName, LOCATION_HELP } from "../toolkit/fields/place.js";
import { injectionFields, PID_OPTION, Port, targetFields, workersOptionsOf } from "../toolkit/fields/target.js";
import { operation } from "../toolkit/operation.js";
import { string, tagged } from "../toolkit/tags.js";
import { planFor } from "./breakpoint-plan.js";

const MAX_HITS = 100;
/** Arming and leaving take time too. */
const OVERHEAD_S = 5;

export const snapshot = operation({
  name: "snapshot",
  description:
    "Captures the stack and its locals at a line or where an exception is raised, on all workers, without pausing; then detaches. " +
    "By default at the plan's first target. `request` and `replay` send a real request to the service.",
  effect: "debug",
  input: z.strictObject({
    ...targetFields,
    ...injectionFields,
    at: z.array(string("place")).max(20).default([]).describe('FILE:LINE, FILE:"statement" or a function'),
    exception: ExceptionName.optional(),
    condition: string("code").optional(),
    expressions: z.array(string("code").max(10_000)).max(20).default([]).describe("Evaluated at each hit"),
    hits: z.int().positive().max(MAX_HITS).default(1),
    request: string("request").optional().describe("Such as 'GET /orders/7'; sent once armed"),
    request_port: Port.optional(),
    replay: tagged("request", z.boolean()).optional().describe("Send the plan's failing GET or HEAD again"),
    timeout_s: z.number().positive().max(86_400).default(30),
  }),
  output: z.object({ snapshots: z.array(Capture) }),
  command: {
    usage: "snapshot [target]",
    summary: "Capture stack and locals without pausing, then detach",
    examples: [
      "snapshot compose/api --replay",
      "snapshot deploy/api --at shop/pricing.py:17 --if 'covered_cents == 0' --hits 3",
      "snapshot compose/api --at Cart.total --eval 'self.lines.count()' --hits 10",
      "snapshot compose/api --exception KeyError --timeout 5m",
    ],
    options: {
      at: ["--at <location>", `${LOCATION_HELP} (default: the plan's first target)`],
      exception: ["--exception <type>", "capture where this is raised, even by a library that catches it"],
      condition: ["--if <expression>", "capture only when this is true"],
      expressions: ["--eval <expression>", "also evaluate this at each hit; repeatable"],
      hits: ["--hits <count>", "how many captures to wait for (default: 1)"],
      request: ["--request <request>", "send this once armed, such as 'GET /orders/7'"],
      replay: ["--replay", "send the plan's failing request again; GET or HEAD only"],
      request_port: ["--request-port <port>", "the container's port to send it to"],
      pid: PID_OPTION,
    },
  },

  async run(input, call) {
    if (input.request !== undefined && input.replay) {
      throw new PodbreakError("INVALID_ARGUMENT", "Both a request and a replay were asked for.", {
        hint: "Choose one.",
      });
    }
    const at = input.at.map(parseLocation);
    let request = input.request === undefined ? undefined : parseRequest(input.request);
    const hasTrigger = at.length > 0 || input.exception !== undefined;
    let prefersFailure = false;
    if (!hasTrigger || input.replay) {
      const { place, raises, endpoint } = await planFor(input, call);
      if (input.replay) request = replayOf(endpoint);
      if (!hasTrigger && !place) {
        throw new PodbreakError("INVALID_ARGUMENT", "The plan has no line to capture at.", {
          hint: `Name one with ${mention.argument("at")}.`,
        });
      }
      if (!hasTrigger && place) at.push(place);
      prefersFailure = !hasTrigger && raises;
    }

    call.progress(`Arming ${input.container}`);
    const { exception, condition, expressions, hits, request_port: port } = input;
    const seconds = Math.max(call.patience(input.timeout_s + OVERHEAD_S) - OVERHEAD_S, Math.min(input.timeout_s, 1));
    const watch = { at, exception, prefersFailure, condition, expressions, hits, seconds, request, port };
    const { note, progress } = call;
    return {
      snapshots: await takeSnapshots(
        { ...workersOptionsOf(input, call), ...watch, note, progress, masked: call.settings.redact !== false },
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
    hint: `Leave out ${mention.argument("replay")}, and send a request yourself while the snapshot waits.`,
  });
}
