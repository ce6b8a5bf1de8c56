import { resolve } from "node:path";
import * as z from "zod";
import { messageOf, PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { parseLocation } from "../inspect/source/location.js";
import { ANY_REQUEST } from "../probes/requests/choice.js";
import type { RecordingFile } from "../recording/format.js";
import { DEFAULT_TURNS, RecordProbe } from "../recording/probe.js";
import { Replay } from "../recording/replay.js";
import { Recording } from "../recording/shapes.js";
import { RECORDING_START } from "../recording/storage.js";
import { requireWritable, writePrivate } from "../saving.js";
import { overviewOf } from "../toolkit/fields/recording.js";
import {
  filterOf,
  replayOf,
  requestToSend,
  WAITING_OPTIONS,
  waitingFields,
  waitingResultFields,
} from "../toolkit/fields/requests.js";
import { checkoutOf, inspectionsFor, PID_OPTION, withTarget } from "../toolkit/fields/target.js";
import { newId } from "../toolkit/kept.js";
import { operation } from "../toolkit/operation.js";
import { collect, runProbe } from "../toolkit/run-probe.js";
import { string } from "../toolkit/tags.js";
import { planFor } from "./breakpoint-plan.js";

const Output = z.object({ recording: Recording.optional(), file: z.string().optional(), ...waitingResultFields });
type Output = z.infer<typeof Output>;

export const record = operation({
  name: "record",
  description:
    "Records the next matching request, or with `at` the next call of a function, without pausing; then detaches. Gives its " +
    "calls with arguments and results, swallowed exceptions, SQL, outgoing calls and time. debugpy_recording looks inside.",
  effect: "debug",
  input: z.strictObject({
    ...waitingFields,
    at: string("place").optional().describe("A function, such as a task"),
    raises: z.boolean().optional().describe("Wait for one with an uncaught exception"),
    turns: z.int().min(1).max(10_000).default(DEFAULT_TURNS).describe("Of each loop, to keep"),
    save: string("local_path").optional().describe("A local file for it"),
  }),
  output: Output,
  command: {
    usage: "record [target]",
    summary: "Record all that one request or job does, without pausing",
    examples: [
      "record compose/api --only 'POST /orders'",
      "record deploy/api --slower-than 500ms --html slow.html",
      `record compose/api --request 'POST /login' -H 'Content-Type: application/json' -d @login.json`,
      "record compose/worker --at send_invoice --raises",
    ],
    options: {
      ...WAITING_OPTIONS,
      at: ["--at <function>", "record the next call of this instead, such as a task"],
      raises: ["--raises", "wait for one with an exception that your code does not catch"],
      turns: ["--turns <count>", "how many turns of each loop to keep"],
      save: ["--save <file>", "where to save it (default: among the latest in your cache)"],
      pid: PID_OPTION,
    },
  },

  async run(given, call) {
    if (given.probe_id !== undefined) return collect<Output>("record", given.probe_id, given, call);
    const input = withTarget(given);
    const at = input.at === undefined ? undefined : parseLocation(input.at);
    const chosen = filterOf(input) ?? ANY_REQUEST;
    const { root } = checkoutOf(input, call);
    const path = input.save === undefined ? undefined : resolve(root, input.save);
    if (path && !call.isMasked) {
      throw new PodbreakError("INVALID_ARGUMENT", "A saved recording is always masked, and masking is switched off.", {
        hint: `Leave out ${mention.argument("save")}, or let podbreak mask.`,
      });
    }
    if (path) await requireWritable(path, RECORDING_START);
    await using inspections = inspectionsFor(input, call);
    const request =
      requestToSend(input, call) ??
      (input.replay ? replayOf((await planFor(input, call, inspections)).endpoint, input.headers) : undefined);

    const isNarrowed = chosen.only.length > 0 || request !== undefined;
    const requests = {
      ...chosen,
      is_required: !at || chosen.only.length > 0 || chosen.status !== null,
      skips_health_checks: !at && !isNarrowed && chosen.status === null,
    };
    const watch = { at, requests, request, isForOwnRequest: request !== undefined, onlyRaising: input.raises === true };
    return await runProbe("record", input, call, (shared) => {
      async function deliver(file: RecordingFile): Promise<Output> {
        call.kept.recordings.add(file, file.id);
        const recording = overviewOf(new Replay(file), root, shared.note);
        try {
          if (path) await writePrivate(path, JSON.stringify(file));
          return { recording, ...(path && { file: path }) };
        } catch (error) {
          shared.note(`The recording was not saved. ${messageOf(error)}`); // it may not come again, so it is still shown
          return { recording };
        }
      }
      return new RecordProbe({ ...shared, ...watch, inspections, turns: input.turns, recordingId: newId(), deliver });
    });
  },
});
