import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { parseLocation } from "../inspect/source/location.js";
import { ANY_REQUEST } from "../probes/requests/choice.js";
import { Capture } from "../probes/shapes.js";
import { SnapshotProbe } from "../probes/snapshot.js";
import { ExceptionName, LOCATION_HELP } from "../toolkit/fields/place.js";
import {
  filterOf,
  replayOf,
  requestToSend,
  WAITING_OPTIONS,
  waitingFields,
  waitingResultFields,
} from "../toolkit/fields/requests.js";
import { inspectionsFor, PID_OPTION, withTarget } from "../toolkit/fields/target.js";
import { operation } from "../toolkit/operation.js";
import { collect, runProbe } from "../toolkit/run-probe.js";
import { string } from "../toolkit/tags.js";
import { planFor } from "./breakpoint-plan.js";

const MAX_HITS = 100;

const Output = z.object({ snapshots: z.array(Capture), ...waitingResultFields });

export const snapshot = operation({
  name: "snapshot",
  description:
    "Captures the stack and its locals on all workers, without pausing; then detaches. At a line, at an exception, or with " +
    "`status` in the next request that fails. By default at the plan's first target. `request`, `replay` and `resend` send a real request.",
  effect: "debug",
  amount: "hits",
  input: z.strictObject({
    ...waitingFields,
    at: z.array(string("place")).max(20).default([]).describe('FILE:LINE, FILE:"statement" or a function'),
    exception: ExceptionName.optional().describe("A class's name"),
    condition: string("code").optional().describe("Python; capture only if true"),
    expressions: z.array(string("code").max(10_000)).max(20).default([]).describe("Evaluated at each hit"),
    hits: z.int().positive().max(MAX_HITS).default(1).describe("Captures to wait for"),
  }),
  output: Output,
  command: {
    usage: "snapshot [target]",
    summary: "Capture stack and locals without pausing, then detach",
    examples: [
      "snapshot compose/api --status 5xx",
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
      ...WAITING_OPTIONS,
      pid: PID_OPTION,
    },
  },

  async run(given, call) {
    if (given.probe_id !== undefined) return collect<z.infer<typeof Output>>("snapshot", given.probe_id, given, call);
    const input = withTarget(given);
    const [at, chosen] = [input.at.map(parseLocation), filterOf(input)];
    let request = requestToSend(input, call);
    const isByOutcome = input.status !== undefined || input.slower_than_s !== undefined;
    const hasTrigger = at.length > 0 || input.exception !== undefined || isByOutcome;
    let prefersFailure = false;
    await using inspections = inspectionsFor(input, call);
    if (!hasTrigger || input.replay) {
      const { place, raises, endpoint } = await planFor(input, call, inspections);
      if (input.replay) request = replayOf(endpoint, input.headers);
      if (!hasTrigger && !place) {
        throw new PodbreakError("INVALID_ARGUMENT", "The plan has no line to capture at.", {
          hint: `Wait for the next failing request with ${mention.argument("status")} 5xx, or name a line with ${mention.argument("at")}.`,
        });
      }
      if (!hasTrigger && place) at.push(place);
      prefersFailure = !hasTrigger && raises;
    }

    const { exception, condition, expressions, hits } = input;
    const requests = chosen ?? (request ? ANY_REQUEST : null);
    const isForOwnRequest = request && isByOutcome && !input.only?.length;
    const watch = { at, exception, prefersFailure, condition, expressions, hits, requests, request, isForOwnRequest };
    return {
      snapshots: [],
      ...(await runProbe("snapshot", input, call, (shared) => new SnapshotProbe({ ...shared, ...watch, inspections }))),
    };
  },
});
