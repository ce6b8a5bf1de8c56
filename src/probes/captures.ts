import type { RawCapture, RawException, RawFrame, RawPage, RawVariable } from "../agent/protocol.js";
import { cut } from "../cut.js";
import { excerpt } from "../syntax/excerpt.js";
import { type Debuggee, nameOf } from "../workers/debuggee.js";
import { serverIndex } from "./own-frames.js";
import type { Capture, Evaluation, Exception, Frame, Place, Variable } from "./shapes.js";

const SOURCE_LINES_AROUND = 3;
export const MAX_SHOWN_FRAMES = 20;
/**
 * How many frames are shown for an exception that passed none of the application's, since one seldom shows its origin.
 */
const SHOWN_LIBRARY_FRAMES = 8;
/** The length of a value in the first frame's `locals`, which the capture's own `locals` has whole. */
const REPEATED_CHARS = 200;

export interface Numbering {
  /** The id of the top frame. Its callers follow on. */
  firstFrame: number;
  variable(raw: RawVariable): Variable;
}

async function localPlace({ sources }: Debuggee, frame: RawFrame): Promise<Place> {
  const { file, line } = await sources.toLocal(frame.file, frame.line);
  return { name: frame.name, file, line };
}

/** Every frame of a capture. Only the application's are looked for in the checkout. */
export function localFrames(debuggee: Debuggee, raw: RawCapture, firstFrame: number): Promise<Frame[]> {
  return Promise.all(
    raw.frames.map(async ({ library, locals, ...frame }, index) => ({
      id: firstFrame + index,
      ...(library && index !== raw.focus ? frame : await localPlace(debuggee, frame)),
    })),
  );
}

/** Puts an agent's capture in the checkout's terms, with library frames folded away. */
export async function localCapture(
  debuggee: Debuggee,
  raw: RawCapture,
  numbering: Numbering,
  note: (text: string) => void,
): Promise<Capture> {
  const frames = await localFrames(debuggee, raw, numbering.firstFrame);
  const [focus, remote] = [frames[raw.focus], raw.frames[raw.focus]];
  if (!focus || !remote) throw new Error(`The agent in ${nameOf(debuggee)} sent a capture with no frame.`);
  const { drifted, exact, unverified } = await debuggee.sources.toLocal(remote.file, remote.line);
  if (unverified) note(unverified);
  if (drifted) note(driftNote(focus.file, remote.file));
  if (!exact)
    note(`Line ${remote.line} of ${remote.file} is no longer in the checkout; line ${focus.line} is the nearest.`);

  const shown: Frame[] = [];
  const server = serverIndex(raw.frames);
  const hasApplicationFrame = raw.frames.some(({ library }, index) => !library && (server < 0 || index < server));
  const listedUntil = raw.exceptions.length > 0 && !hasApplicationFrame ? SHOWN_LIBRARY_FRAMES : 0;
  for (const [index, frame] of frames.entries()) {
    const above = shown.at(-1);
    const { library, locals } = raw.frames[index] ?? {};
    const isLauncher = server > raw.focus && index > server;
    if (index === raw.focus) shown.push({ ...frame, ...localsOf(raw.locals, shortened) });
    else if (!library && shown.length < MAX_SHOWN_FRAMES)
      shown.push({ ...frame, ...(locals && !isLauncher && localsOf(locals)) });
    else if (index > raw.focus && index < listedUntil) shown.push({ ...frame });
    else if (above) above.folded = (above.folded ?? 0) + 1;
  }
  const text = await debuggee.sources.text(focus.file).catch(() => undefined);
  const exception = await localException(debuggee, raw.exceptions);
  return {
    instance: debuggee.instance,
    pid: debuggee.pid,
    file: focus.file,
    line: focus.line,
    function: focus.name,
    source: excerpt(text ?? "", focus.line, SOURCE_LINES_AROUND),
    frames: shown,
    ...localsOf(raw.locals, numbering.variable),
    ...(raw.globals.length > 0 && { globals: raw.globals }),
    ...(exception && { exception }),
  };
}

export function evaluationsOf({ evaluations = [] }: RawCapture, expressions: readonly string[]): Evaluation[] {
  return evaluations.map(({ result, error, output }, index) => ({
    expression: expressions[index] ?? "",
    result: result?.value ?? null,
    type: result?.type ?? null,
    ...(error !== null && { error }),
    ...(output && { output }),
    ...(result?.redacted !== undefined && { redacted: result.redacted }),
    ...(result?.truncated && { truncated: true }),
  }));
}

function localsOf({ variables, next }: RawPage, shown = (raw: RawVariable): Variable => raw) {
  return { locals: variables.map(shown), ...(next !== null && { truncated: true }) };
}

function shortened({ ref, ...variable }: RawVariable): Variable {
  const value = cut(variable.value, REPEATED_CHARS);
  return value === variable.value ? variable : { ...variable, value, truncated: true };
}

async function localException(debuggee: Debuggee, [first, ...rest]: RawException[]): Promise<Exception | undefined> {
  if (!first) return undefined;
  const { type, message, link, raised_at } = first;
  const cause = await localException(debuggee, rest);
  return {
    type,
    message,
    ...(raised_at && { raised_at: await localPlace(debuggee, raised_at) }),
    ...(link !== "raised" && { link }),
    ...(cause && { cause }),
  };
}

export function driftNote(local: string, remote: string): string {
  return `${local} differs from ${remote}, which is what runs. Line numbers are translated.`;
}
