import type { RawCapture, RawFrame, RawVariable } from "../agent/protocol.js";
import { excerpt } from "../syntax/excerpt.js";
import { type Debuggee, nameOf } from "../workers/debuggee.js";
import type { Capture, Frame, Place, Variable } from "./shapes.js";

const SOURCE_LINES_AROUND = 3;
export const MAX_SHOWN_FRAMES = 20;

export interface Numbering {
  /** The id of the top frame. Its callers follow on. */
  firstFrame: number;
  variable(raw: RawVariable): Variable;
}

export async function localPlace({ sources }: Debuggee, frame: RawFrame): Promise<Place> {
  const { file, line } = await sources.toLocal(frame.file, frame.line);
  return { name: frame.name, file, line };
}

/** Every frame of a capture. Only the application's are looked for in the checkout. */
export function localFrames(debuggee: Debuggee, raw: RawCapture, firstFrame: number): Promise<Frame[]> {
  return Promise.all(
    raw.frames.map(async ({ library, ...frame }, index) => ({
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
  const { drifted, exact } = await debuggee.sources.toLocal(remote.file, remote.line);
  if (drifted) note(driftNote(focus.file, remote.file));
  if (!exact)
    note(`Line ${remote.line} of ${remote.file} is no longer in the checkout; line ${focus.line} is the nearest.`);

  const shown: Frame[] = [];
  for (const [index, frame] of frames.entries()) {
    const above = shown.at(-1);
    if (index === raw.focus || (!raw.frames[index]?.library && shown.length < MAX_SHOWN_FRAMES)) shown.push(frame);
    else if (above) above.folded = (above.folded ?? 0) + 1;
  }
  const text = await debuggee.sources.text(focus.file).catch(() => undefined);
  return {
    instance: debuggee.instance,
    pid: debuggee.pid,
    file: focus.file,
    line: focus.line,
    function: focus.name,
    source: excerpt(text ?? "", focus.line, SOURCE_LINES_AROUND),
    frames: shown,
    locals: raw.locals.variables.map(numbering.variable),
    ...(raw.locals.next !== null && { truncated: true }),
    ...(raw.exception && { exception: raw.exception }),
  };
}

export function driftNote(local: string, remote: string): string {
  return `${local} differs from ${remote}, which is what runs. Line numbers are translated.`;
}
