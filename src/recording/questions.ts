/** The one-shot questions about a recording. Files are named as the recording has them. */

import { cut } from "../cut.js";
import { PodbreakError } from "../errors.js";
import { MAX_SHOWN_FRAMES } from "../probes/captures.js";
import type { Capture, Variable } from "../probes/shapes.js";
import { numbered } from "../syntax/excerpt.js";
import type { Change } from "./format.js";
import type { Replay } from "./replay.js";
import type { CallLine, RecordedValue } from "./shapes.js";

const LINES_AROUND = 3;
const CALLER_CHARS = 200;
const DELETED = "<deleted>";

const variable = ({ name, value, type }: Change): Variable => ({ name, value: value ?? DELETED, type });

export function requireStep(replay: Replay, step: number): number {
  if (Number.isInteger(step) && step >= 1 && step <= replay.length) return step;
  throw new PodbreakError("INVALID_ARGUMENT", `The recording has no step ${step}.`, {
    hint:
      replay.length > 0 ? `Its steps run from 1 to ${replay.length}.` : "It has none: no code of the application ran.",
  });
}

export function sourceAround(replay: Replay, file: string, line: number, around = LINES_AROUND): string {
  return numbered(
    [...replay.linesOf(file)].filter(([number]) => Math.abs(number - line) <= around),
    line,
  );
}

export function captureAt(replay: Replay, step: number): Capture & { step: number; returned?: string } {
  const { call, name, file, line } = replay.moment(requireStep(replay, step));
  const { kind, exception: index = -1 } = replay.step(step);
  const { instance, pid, exceptions } = replay.file;
  const values = replay.variables(step);
  const globals = values.filter(({ global }) => global).map(variable);
  const frames = replay
    .stack(step)
    .slice(0, MAX_SHOWN_FRAMES)
    .map(({ step, name, file, line }, id) => {
      const locals = replay.variables(step).filter(({ global }) => !global);
      return {
        id,
        name,
        file,
        line,
        locals: locals.map((each) => variable({ ...each, value: cut(each.value, CALLER_CHARS) })),
      };
    });
  const raised = exceptions[index];
  const origin = raised?.step ? replay.moment(raised.step) : undefined;
  return {
    step,
    instance,
    pid,
    file,
    line,
    function: name,
    source: sourceAround(replay, file, line),
    frames,
    locals: values.filter(({ global }) => !global).map(variable),
    ...(globals.length > 0 && { globals }),
    ...(raised && {
      exception: {
        type: raised.type,
        message: raised.message,
        ...(origin && { raised_at: { name: origin.name, file: origin.file, line: origin.line } }),
      },
    }),
    ...(kind === "return" && { returned: replay.call(call).returned }),
  };
}

/** The steps of the call that this step is in. */
export function linesOfCall(replay: Replay, inCall: number): CallLine[] {
  const { call, file } = replay.moment(requireStep(replay, inCall));
  return replay.stepsOf(call).map((step) => {
    const { line, kind, folded, exception = -1 } = replay.step(step);
    const raised = replay.file.exceptions[exception];
    return {
      step,
      file,
      line,
      source: replay.linesOf(file).get(line) ?? "",
      changes: replay.effectOf(step).map(variable),
      ...(folded && { folded }),
      ...(kind === "return" && { returned: replay.call(call).returned }),
      ...(kind === "raise" && { raised: raised ? `${raised.type}: ${raised.message}` : "an exception" }),
    };
  });
}

/** Every change of a variable. Its line is the one that ran before, or the function's own for an argument. */
function* allChanges(replay: Replay): Generator<RecordedValue> {
  const lastLines = new Map<number, number>();
  for (const [index, { call, line, changes = [], folded }] of replay.file.steps.entries()) {
    const { name: functionName, file, line: header } = replay.functionOf(call);
    for (const { name, value, global } of changes) {
      const by = folded || global ? line : (lastLines.get(call) ?? header);
      yield { step: index + 1, function: functionName, file, line: by, name, value: value ?? DELETED };
    }
    lastLines.set(call, line);
  }
}

/** `wanted` is a variable's name, which may have its function's in front: `total` or `price.total`. */
export function historyOf(replay: Replay, wanted: string): RecordedValue[] {
  const all = [...allChanges(replay)];
  const found = all.filter((each) => `.${each.function}.${each.name}`.endsWith(`.${wanted}`));
  if (found.length > 0) return found;
  const names = [...new Set(all.map(({ name }) => name))];
  throw new PodbreakError("INVALID_ARGUMENT", `The recording has no variable named ${wanted}.`, {
    hint: `It has: ${cut(names.join(", "), 500) || "none"}.`,
  });
}

/** The variables, results, exceptions, queries and URLs that hold the text, in the order of their steps. */
export function matchesOf(replay: Replay, text: string): RecordedValue[] {
  const { steps, exceptions, queries, outgoing } = replay.file;
  const at = (step: number, name: string, value = ""): RecordedValue[] => {
    if (!step || !value.includes(text)) return [];
    const { name: functionName, file, line } = replay.moment(step);
    return [{ step, function: functionName, file, line, name, value }];
  };
  /** What happened outside the application's functions has step 0, and a place of its own. */
  const event = ({ step, file, line }: { step: number; file: string; line: number }, name: string, value: string) =>
    step === 0 && value.includes(text) ? [{ step, function: "", file, line, name, value }] : at(step, name, value);
  return [
    ...[...allChanges(replay)].filter(({ value }) => value.includes(text)),
    ...steps.flatMap(({ kind, call }, index) =>
      kind === "return" ? at(index + 1, "(returned)", replay.call(call).returned) : [],
    ),
    ...exceptions.flatMap((each) => event(each, "(raised)", `${each.type}: ${each.message}`)),
    ...queries.flatMap((each) => event(each, "(query)", each.statement)),
    ...outgoing.flatMap((each) => event(each, "(outgoing)", `${each.method} ${each.url}`)),
  ].sort((a, b) => a.step - b.step);
}
