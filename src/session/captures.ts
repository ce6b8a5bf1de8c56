import type { RawCapture, RawFrame, RawVariable } from "../inject/protocol.js";
import { excerpt } from "./excerpt.js";
import { type Member, nameOf } from "./member.js";
import type { Capture, Frame, Place, Variable } from "./shapes.js";

const SOURCE_LINES_AROUND = 3;
const MAX_SHOWN_FRAMES = 20;

export interface Numbering {
  /** The id of the top frame. Its callers follow on. */
  firstFrame: number;
  variable(raw: RawVariable): Variable;
}

export async function localPlace({ sources }: Member, frame: RawFrame): Promise<Place> {
  const { file, line } = await sources.toLocal(frame.file, frame.line);
  return { name: frame.name, file, line };
}

/** Every frame of a capture. Only the application's are looked for in the checkout. */
export function localFrames(member: Member, raw: RawCapture, firstFrame: number): Promise<Frame[]> {
  return Promise.all(
    raw.frames.map(async ({ library, ...frame }, index) => ({
      id: firstFrame + index,
      ...(library && index !== raw.focus ? frame : await localPlace(member, frame)),
    })),
  );
}

/** Puts an agent's capture in the checkout's terms, with library frames folded away. */
export async function localCapture(
  member: Member,
  raw: RawCapture,
  numbering: Numbering,
  note: (text: string) => void,
): Promise<Capture> {
  const frames = await localFrames(member, raw, numbering.firstFrame);
  const [focus, remote] = [frames[raw.focus], raw.frames[raw.focus]];
  if (!focus || !remote) throw new Error(`The agent in ${nameOf(member)} sent a capture with no frame.`);
  const { drifted, exact } = await member.sources.toLocal(remote.file, remote.line);
  if (drifted) note(driftNote(focus.file, remote.file));
  if (!exact)
    note(`Line ${remote.line} of ${remote.file} is no longer in the checkout; line ${focus.line} is the nearest.`);

  const shown: Frame[] = [];
  for (const [index, frame] of frames.entries()) {
    const above = shown.at(-1);
    if (index === raw.focus || (!raw.frames[index]?.library && shown.length < MAX_SHOWN_FRAMES)) shown.push(frame);
    else if (above) above.folded = (above.folded ?? 0) + 1;
  }
  const text = await member.sources.text(focus.file).catch(() => undefined);
  return {
    instance: member.instance,
    pid: member.pid,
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
