import type { Stop } from "../../debugger/shapes.js";
import type { Capture, Frame, Place, Variable } from "../../probes/shapes.js";
import { colours } from "../terminal.js";
import { highlightExcerpt } from "./highlight.js";
import { indent, plural, seconds, shortPath, table } from "./layout.js";

const { bold, cyan, dim, red } = colours;

export function placeText({ file, line }: Omit<Place, "name">): string {
  return cyan(`${shortPath(file)}:${line}`);
}

export function variablesText(variables: readonly Variable[]): string {
  const width = Math.min(24, Math.max(0, ...variables.map(({ name }) => name.length)));
  return variables.map(({ name, value }) => `${bold(name.padEnd(width))} = ${value}`).join("\n") || dim("(none)");
}

export function framesText(frames: readonly Frame[], selected?: number): string {
  const mark = (frame: Frame) => (selected === undefined ? "" : frame.id === selected ? "> " : "  ");
  return table(
    frames.map((frame) => [
      mark(frame) + frame.name,
      placeText(frame),
      frame.folded ? dim(`+${plural(frame.folded, "library frame")}`) : "",
    ]),
  );
}

export function captureText(capture: Capture, heading: string, remark = ""): string {
  const { instance, pid, exception, source, frames, locals, truncated } = capture;
  return [
    `${bold(heading)} ${placeText(capture)} in ${capture.function} ${dim(`(${instance}, pid ${pid}${remark})`)}`,
    ...(exception ? [red(`${exception.type}: ${exception.message}`)] : []),
    ...(source ? ["", highlightExcerpt(source)] : []),
    "",
    "Stack",
    indent(framesText(frames)),
    "Locals",
    indent(variablesText(locals) + (truncated ? dim("\n...") : "")),
  ].join("\n");
}

export function stopText(stop: Stop): string {
  const fate = stop.resumed ? "already resumed" : `resumes in ${seconds(stop.resumes_in_s)}`;
  return captureText(stop, "Stopped at", `, thread ${stop.thread_id}, ${fate}`);
}
