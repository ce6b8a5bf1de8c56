import { cut } from "../../cut.js";
import type { Capture } from "../../probes/shapes.js";
import { plural } from "../../spelling.js";
import { callersText, captureText, contextText, evaluationText, section } from "./capture.js";
import { indent, table } from "./layout.js";
import { requestText } from "./request.js";

const MANY_HITS = 3;
const CELL_CHARS = 60;
/** How many characters of a column's common prefix are kept, to show where its values begin to differ. */
const LEAD_CHARS = 16;

/** Each capture in full, but many from one place as a table of what differs between them. */
export function snapshotsText(captures: readonly Capture[]): string {
  const places = new Map<string, Capture[]>();
  for (const capture of captures) {
    const key = JSON.stringify([capture.file, capture.line, capture.exception?.type]);
    places.set(key, [...(places.get(key) ?? []), capture]);
  }
  const whole = (capture: Capture) =>
    [captureText(capture, "Captured at"), ...callersText(capture), ...requestText(capture.request)].join("\n");
  return [...places.values()]
    .flatMap((hits) => (hits.length >= MANY_HITS ? [hitsText(hits)] : hits.map(whole)))
    .join("\n\n");
}

function valuesOf({ locals, globals = [], evaluations = [], exception }: Capture): Map<string, string> {
  return new Map([
    ...(exception ? [[exception.type, exception.message] as const] : []),
    ...evaluations.map((each) => [each.expression, evaluationText(each)] as const),
    ...[...locals, ...globals].map(({ name, value }) => [name, value] as const),
  ]);
}

function hitsText(hits: Capture[]): string {
  const [first] = hits;
  if (!first) return "";
  const values = hits.map(valuesOf);
  const columns = [...new Set(values.flatMap((each) => [...each.keys()]))].map((name) => ({
    name,
    cells: values.map((each) => each.get(name) ?? ""),
  }));
  const varies = ({ cells }: { cells: string[] }) => new Set(cells).size > 1;
  const places = [
    { name: "instance", cells: hits.map(({ instance }) => instance) },
    { name: "pid", cells: hits.map(({ pid }) => String(pid)) },
    {
      name: "request",
      cells: hits.map(({ request: each }) => (each ? `${each.method} ${each.path} ${each.status ?? ""}` : "")),
    },
    { name: "caller", cells: hits.map(({ frames: [, caller] }) => (caller ? `${caller.name}:${caller.line}` : "")) },
  ];
  const shown = [
    { name: "#", cells: hits.map((_, index) => String(index + 1)) },
    ...[...places, ...columns].filter(varies).map(({ name, cells }) => ({ name, cells: compact(cells) })),
  ];
  const rows = [shown.map(({ name }) => name), ...hits.map((_, row) => shown.map(({ cells }) => cells[row] ?? ""))];
  const same = columns.filter((each) => !varies(each) && each.name !== first.exception?.type);
  return [
    ...contextText(first, "Captured at", `${plural(hits.length, "hit")}; the stack is the first one's`),
    ...section(
      "The same in every hit",
      same.map(({ name, cells: [value = ""] }) => ({ name, value })),
    ),
    ...(shown.length > 1 ? ["Hits", indent(table(rows))] : []),
  ].join("\n");
}

/** Long values on one line each, from just before where they differ. */
function compact(cells: string[]): string[] {
  const lines = cells.map((cell) => cell.replace(/\s*\n\s*/g, " "));
  const [sample = ""] = lines;
  let shared = 0;
  while (shared < sample.length && lines.every((line) => line[shared] === sample[shared])) shared++;
  const from = shared > CELL_CHARS / 2 && lines.some(({ length }) => length > CELL_CHARS) ? shared - LEAD_CHARS : 0;
  return lines.map((line) => `${from ? "..." : ""}${cut(line.slice(from), CELL_CHARS)}`);
}
