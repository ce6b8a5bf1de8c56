import { resolve } from "node:path";
import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { Capture } from "../probes/shapes.js";
import { captureAt, historyOf, linesOfCall, matchesOf } from "../recording/questions.js";
import { Replay } from "../recording/replay.js";
import { CallLine, RecordedValue, Recording } from "../recording/shapes.js";
import { readRecording } from "../recording/storage.js";
import { locator, overviewOf } from "../toolkit/fields/recording.js";
import { targetFields } from "../toolkit/fields/target.js";
import { operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";

export const MAX_ANSWERS = 200;

export const recording = operation({
  name: "recording",
  description: "Answers one question about a recording. With none, gives its summary. Needs no container.",
  effect: "read",
  input: z.strictObject({
    recording_id: string("text").optional(),
    file: string("local_path").optional().describe("A saved recording"),
    source: targetFields.source,
    step: z.int().optional().describe("The stack and variables there"),
    call: z.int().optional().describe("The lines of the call that has this step"),
    history: string("text").min(1).optional().describe("Each value of this variable"),
    find: string("text").min(1).optional().describe("The values that hold this text"),
  }),
  output: z.object({
    recording: Recording.optional(),
    capture: Capture.extend({ step: z.int(), returned: z.string().optional() }).optional(),
    lines: z.array(CallLine).optional(),
    history: z.array(RecordedValue).optional(),
    matches: z.array(RecordedValue).optional(),
  }),
  command: {
    usage: "view <file>",
    summary: "Step through a recording in both directions; needs no container",
    examples: [
      "view order.json",
      "view order.json --history total",
      "view order.json --listen",
      "view order.json --html order.html",
    ],
    options: {
      step: ["--step <step>", "print the stack and the variables at this step"],
      call: ["--call <step>", "print the lines of the call that has this step"],
      history: ["--history <name>", "print each value that this variable took"],
      find: ["--find <text>", "print the steps whose values hold this text"],
    },
  },

  async run({ recording_id, file, source = ".", step, call: inCall, history, find }, call) {
    const count = (...values: unknown[]) => values.filter((each) => each !== undefined).length;
    if (count(recording_id, file) !== 1) {
      throw new PodbreakError("INVALID_ARGUMENT", "The arguments do not name one recording.", {
        hint: `Give ${mention.argument("recording_id")} or ${mention.argument("file")}.`,
      });
    }
    if (count(step, inCall, history, find) > 1)
      throw new PodbreakError("INVALID_ARGUMENT", "More than one question was asked.", { hint: "Ask one at a time." });
    const root = resolve(call.settings.source, source);
    const replay = new Replay(
      file === undefined ? call.kept.recordings.require(recording_id ?? "") : await readRecording(resolve(root, file)),
    );
    const locate = locator(replay, root);
    const located = <Item extends { file: string }>(item: Item) => ({ ...item, file: locate(item.file) });
    function listed<Item extends { file: string }>(items: Item[]): Item[] {
      if (items.length > MAX_ANSWERS) call.note(`Only the first ${MAX_ANSWERS} of ${items.length} are shown.`);
      return items.slice(0, MAX_ANSWERS).map(located);
    }

    if (step !== undefined) {
      const { frames, exception, ...capture } = captureAt(replay, step);
      const raised = exception && { ...exception, raised_at: exception.raised_at && located(exception.raised_at) };
      return { capture: { ...located(capture), frames: frames.map(located), ...(raised && { exception: raised }) } };
    }
    if (inCall !== undefined) return { lines: listed(linesOfCall(replay, inCall)) };
    const hasFolds = replay.file.steps.some(({ folded }) => folded) || replay.file.calls.some(({ hidden }) => hidden);
    if ((history ?? find) !== undefined && hasFolds)
      call.note(
        `Long loops are folded, and their later turns were not recorded. To keep more, record with ${mention.argument("turns")}.`,
      );
    if (history !== undefined) return { history: listed(historyOf(replay, history)) };
    if (find !== undefined) return { matches: listed(matchesOf(replay, find)) };
    return { recording: overviewOf(replay, root, call.note) };
  },
});
