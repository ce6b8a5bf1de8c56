import { cut } from "../../cut.js";
import type { recording } from "../../operations/recording.js";
import { findingsOf, timeText } from "../../recording/findings.js";
import type { CallLine, CallSummary, RecordedValue, Recording } from "../../recording/shapes.js";
import { shortStatement } from "../../recording/statements.js";
import { plural } from "../../spelling.js";
import type { Success } from "../../toolkit/result.js";
import { colours } from "../terminal.js";
import { callersText, captureText, placeText } from "./capture.js";
import { highlight } from "./highlight.js";
import { indent, table } from "./layout.js";
import { requestLine } from "./request.js";

const { bold, dim, red, yellow } = colours;
const ARGUMENT_CHARS = 48;
const RESULT_CHARS = 80;
const LINE_CHARS = 140;
const BODY_CHARS = 300;

const oneLine = (text: string, chars: number) => cut(text.replace(/\s+/g, " "), chars);
const titled = (title: string, rows: string[][]) => (rows.length > 0 ? ["", title, indent(table(rows))] : []);
const more = (count = 0) => (count ? dim(` (${count} more not shown)`) : "");

export function recordingText(recording: Recording): string {
  const { request, instance, pid, steps, calls, queries, outgoing, omitted = {} } = recording;
  const heading = request
    ? requestLine(request)
    : `${bold(calls[0]?.function ?? "A call")} in ${timeText(recording.duration_ms)}`;
  const short = {
    ...recording,
    queries: queries.map((each) => ({ ...each, statement: shortStatement(each.statement, LINE_CHARS) })),
  };
  const findings = findingsOf(short).map(({ kind, text, step, ...place }) => [
    (kind === "raised" || kind === "failed" ? red : yellow)(kind),
    originText(place),
    stepNumberText(step),
    oneLine(text, 2 * LINE_CHARS),
  ]);
  const effect = (each: Recording["outgoing" | "queries"][number]) => [
    `${each.count}×`,
    timeText(each.duration_ms),
    originText(each),
  ];
  const total = (each: { count: number }[]) => each.reduce((sum, { count }) => sum + count, 0);
  return [
    `${heading} ${dim(`(${instance}, pid ${pid}, ${plural(steps, "step")})`)}`,
    ...(request?.body ? [dim(`  ${oneLine(request.body, BODY_CHARS)}`)] : []),
    ...titled(`Look here first${more(omitted.exceptions)}`, findings),
    ...titled(
      `Calls${more(omitted.calls)}`,
      calls.length > 0 ? [[dim("step"), dim("time"), ""], ...callRows(calls)] : [],
    ),
    ...titled(
      `Queries${omitted.queries ? more(omitted.queries) : `: ${total(queries)}`}`,
      short.queries.map((each) => [...effect(each), each.statement]),
    ),
    ...titled(
      `Outgoing${more(omitted.outgoing)}`,
      outgoing.map((each) => [
        ...effect(each),
        `${each.method} ${each.url} → ${each.error ?? each.status ?? "no answer seen"}`,
      ]),
    ),
  ].join("\n");
}

function callRows(calls: readonly CallSummary[]): string[][] {
  /** Whether a later call is at this depth before the tree rises above it. */
  const continues = (index: number, depth: number) =>
    calls.slice(index + 1).find((each) => each.depth <= depth)?.depth === depth;
  return calls.map((call, index) => {
    const { step, depth, returned, raised, repeated, unfinished } = call;
    const branches = Array.from({ length: depth }, (_, level) => {
      const goesOn = continues(index, level + 1);
      return level + 1 === depth ? (goesOn ? "├ " : "└ ") : goesOn ? "│ " : "  ";
    });
    const given = Object.entries(call.arguments).map(([name, value]) => `${name}=${oneLine(value, ARGUMENT_CHARS)}`);
    const outcome = raised
      ? red(` raised ${raised}`)
      : unfinished
        ? dim(" unfinished")
        : returned
          ? ` → ${oneLine(returned, RESULT_CHARS)}`
          : "";
    const signature = `${bold(call.function)}(${dim(cut(given.join(", "), LINE_CHARS))})${outcome}`;
    const times = repeated ? yellow(` ×${repeated}`) : "";
    return [
      String(step),
      timeText(call.duration_ms),
      `${dim(branches.join(""))}${signature}${times}  ${placeText(call)}`,
    ];
  });
}

export function linesText(lines: readonly CallLine[], current?: number): string {
  const margin = Math.min(...lines.map(({ source }) => source.search(/\S|$/)));
  const rows = lines.flatMap(({ step, line, source, changes, folded, returned, raised }) => {
    const effects = changes.map(({ name, value }) => `${name} = ${oneLine(value, RESULT_CHARS)}`).join(", ");
    const text = raised
      ? red(`raised ${oneLine(raised, LINE_CHARS)}`)
      : returned === undefined
        ? highlight(source.slice(margin))
        : `returned ${oneLine(returned, LINE_CHARS)}`;
    const row = [
      `${step === current ? ">" : " "} ${step}`,
      dim(String(line)),
      `${text}${effects && dim(`  # ${effects}`)}`,
    ];
    return folded ? [["", "", dim(`... ${plural(folded, "line")} folded`)], row] : [row];
  });
  return [...lines.slice(0, 1).map(placeText), table([[dim("  step"), dim("line"), ""], ...rows])].join("\n");
}

export function recordedValuesText(values: readonly RecordedValue[]): string {
  const rows = values.map((each) => [
    stepNumberText(each.step),
    originText(each),
    each.function,
    `${bold(each.name)} = ${each.value}`,
  ]);
  return table(rows) || "Nothing in the recording holds that text.";
}

export function answerText({
  recording: summary,
  capture,
  lines,
  history,
  matches,
}: Success<typeof recording>): string {
  if (capture) {
    const returned = capture.returned === undefined ? [] : [`Returned ${capture.returned}`];
    return [captureText(capture, `Step ${capture.step} at`), ...returned, ...callersText(capture)].join("\n");
  }
  return summary ? recordingText(summary) : lines ? linesText(lines) : recordedValuesText(history ?? matches ?? []);
}

/** What no code of the application caused has no file. */
function originText(place: { file: string; line: number }): string {
  return place.file ? placeText(place) : dim("a library");
}

/** What happened outside the application's functions has step 0. */
function stepNumberText(step: number): string {
  return step > 0 ? dim(`step ${step}`) : "";
}
