import type { Stop } from "../../debugger/shapes.js";
import type { Capture, Evaluation, Exception, Frame, Place, Variable } from "../../probes/shapes.js";
import { plural } from "../../spelling.js";
import { colours } from "../terminal.js";
import { highlightExcerpt } from "./highlight.js";
import { indent, seconds, shortPath, table } from "./layout.js";

const { bold, cyan, dim, red } = colours;
const SHORT_VALUE = 60;

export type Shown = Pick<Variable, "name" | "value">;

export function placeText({ file, line }: Omit<Place, "name">): string {
  return cyan(`${shortPath(file)}:${line}`);
}

export function variablesText(variables: readonly Shown[]): string {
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

const LINKS = { cause: "caused by", context: "while handling", member: "first of its exceptions:" };

/** The exception and then its causes. Each says where it was raised, unless that is the place `shown`. */
export function exceptionText(exception: Exception, shown?: Omit<Place, "name">): string {
  const { type, message, link, raised_at: at, cause } = exception;
  const isElsewhere = at && (at.file !== shown?.file || at.line !== shown.line);
  return [
    `${link ? `${LINKS[link]} ` : ""}${red(message ? `${type}: ${message}` : type)}`,
    ...(isElsewhere ? [`  ${dim("raised at")} ${placeText(at)} ${dim(`in ${at.name}`)}`] : []),
    ...(cause ? [exceptionText(cause, shown)] : []),
  ].join("\n");
}

export function evaluationText({ result, error, output = "" }: Evaluation): string {
  return output + (error ? red(error) : (result ?? ""));
}

export function section(title: string, variables: readonly Shown[] = [], truncated = false): string[] {
  return variables.length > 0 ? [title, indent(variablesText(variables) + (truncated ? dim("\n...") : ""))] : [];
}

/** The heading, the exception, the source and the stack. */
export function contextText(capture: Capture, heading: string, remark: string): string[] {
  const { exception, source, frames } = capture;
  return [
    `${bold(heading)} ${placeText(capture)} in ${capture.function} ${dim(`(${remark})`)}`,
    ...(exception ? [exceptionText(exception, capture)] : []),
    ...(source ? ["", highlightExcerpt(source)] : []),
    "",
    "Stack",
    indent(framesText(frames)),
  ];
}

export function captureText(capture: Capture, heading: string, remark = ""): string {
  const { instance, pid, locals, truncated, globals, evaluations = [] } = capture;
  return [
    ...contextText(capture, heading, `${instance}, pid ${pid}${remark}`),
    "Locals",
    indent(variablesText(locals) + (truncated ? dim("\n...") : "")),
    ...section("Globals", globals),
    ...section(
      "Evaluated",
      evaluations.map((each) => ({ name: each.expression, value: evaluationText(each) })),
    ),
  ].join("\n");
}

/** The locals of the frames above the first. A long text that is already shown is replaced by its variable's name. */
export function callersText({ locals, frames }: Capture): string[] {
  const known = new Map<string, string>();
  function brief({ name, value, truncated }: Variable): Shown {
    const start = truncated ? value.slice(0, -"...".length) : value;
    let text = value;
    for (const [long, earlier] of known) {
      const mark = dim(`<as ${earlier} above>`);
      if (value === long || (truncated && start.length > SHORT_VALUE && long.startsWith(start)))
        return { name, value: mark };
      text = text.replaceAll(long, () => mark);
    }
    if (value.length > SHORT_VALUE) known.set(value, name);
    return { name, value: text };
  }
  for (const { name, value } of locals) if (value.length > SHORT_VALUE) known.set(value, name);
  return frames
    .slice(1)
    .flatMap(({ name, locals = [], truncated, ...place }) =>
      section(`Locals of ${name}, ${placeText(place)}`, locals.map(brief), truncated),
    );
}

export function stopText(stop: Stop): string {
  const fate = stop.resumed ? "already resumed" : `resumes in ${seconds(stop.resumes_in_s)}`;
  return captureText(stop, "Stopped at", `, thread ${stop.thread_id}, ${fate}`);
}
