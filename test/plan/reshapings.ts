/** What viewers and export tools make of a log. Each takes its lines, and a number that picks among its variants. */
export type Reshaping = (lines: string[], variant: number) => string;

const START = Date.UTC(2027, 0, 2, 3, 4, 5);
const pick = <T>(variant: number, ...options: T[]) => options[variant % options.length];
/** Several lines share a time where `step` is under 1, as they do in a real export. */
const millis = (index: number, step = 1) => START + Math.floor(index * step);
const iso = (index: number, step = 1) => new Date(millis(index, step)).toISOString();
const seconds = (index: number) => iso(index, 150).slice(0, 19).replace("T", " ");
const text = (lines: string[]) => `${lines.join("\n")}\n`;
const json = (value: unknown, variant: number) => JSON.stringify(value, null, pick(variant, 0, 2, 4));
const jsonLines = (values: unknown[], indent = 0) => text(values.map((value) => JSON.stringify(value, null, indent)));
const cell = (value: string) => (/[",;\t\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);
const trimmed = (lines: string[]) => lines.map((line) => line.trim());

/** The log's records, each plain traceback as one with the message above it. */
function recordsOf(lines: string[]): string[][] {
  const records: string[][] = [];
  let isInTraceback = false;
  for (const line of lines) {
    const starts = /^ *(?:Traceback|\+ Exception Group|The above exception|During handling)/.test(line);
    if (records.length > 0 && (starts || isInTraceback || line === "" || /^ +[|+]/.test(line)))
      records.at(-1).push(line);
    else records.push([line]);
    isInTraceback = /^Traceback/.test(line) || (isInTraceback && /^(?:[ >]|$)/.test(line));
  }
  return records;
}
const entriesOf = (lines: string[], variant: number) =>
  variant % 2 === 0 ? lines : recordsOf(lines).map((record) => record.join("\n"));

/** These lose nothing, so the answer must be the same. */
export const LOSSLESS: Record<string, Reshaping> = {
  "trailing commas": (lines) => text(lines.map((line) => `${line},`)),
  "a Markdown quote": (lines, variant) =>
    text(lines.map((line) => (pick(variant, "> ", "> > ", ">> ") + line).replace(/> $/, ">"))),
  "a code fence in a message": (lines) => text(["It fails like this:", "", "```text", ...lines, "```", "Any idea?"]),
  "the stream on a line of its own": (lines) => text(lines.flatMap((line) => ["STDERR", line])),
  syslog: (lines, variant) =>
    text(
      lines.map(
        (line, at) =>
          `${pick(variant, "Jan  2 03:04:05 box web[81]", `${iso(at)} box web[81]`, `${iso(at)} app[web.1]`)}: ${line}`,
      ),
    ),
  "rsyslog's #012": (lines) =>
    text(recordsOf(lines).map((record) => `Jan  2 03:04:05 box web[81]: ${record.join("#012")}`)),
  "a table, newest first": (lines, variant) => {
    const row = pick<(cells: string[]) => string>(
      variant,
      (cells) => cells.join(" | "),
      (cells) => `| ${cells.join(" | ")} |`,
      (cells) => cells.join("\t"),
    );
    const rows = lines.map((line, at) => row([seconds(at), "stderr", line])).reverse();
    return text([...(variant % 2 === 0 ? [row(["date", "stream", "content"])] : []), ...rows]);
  },
  CSV: (lines, variant) => {
    const delimiter = pick(variant, ",", ";", ",");
    const rows = entriesOf(lines, variant >> 1).map((line, at) =>
      [iso(at, variant & 2 ? 1 : 0.3), cell(line), "web"].join(delimiter),
    );
    const header = pick(variant, ["@timestamp", "@message", "@logStream"], ['"Time"', '"Line"', '"app"']).join(
      delimiter,
    );
    return text([header, ...(variant % 8 < 4 ? rows : rows.reverse())]);
  },
  "CloudWatch's events": (lines, variant) => {
    const events = entriesOf(lines, variant).map((message, at) => ({
      timestamp: millis(at, 0.2),
      message,
      ingestionTime: START,
    }));
    return json({ events, nextForwardToken: "f/1" }, variant);
  },
  "CloudWatch's Logs Insights": (lines, variant) => {
    const rows = entriesOf(lines, variant)
      .map((line, at) => ({ "@timestamp": iso(at).replace("T", " ").slice(0, -1), "@message": line }))
      .reverse();
    const results = rows.map((row) => Object.entries(row).map(([field, value]) => ({ field, value })));
    return json(variant % 4 < 2 ? { results, status: "Complete" } : rows, variant);
  },
  "Google Cloud's entries": (lines, variant) => {
    const entries = entriesOf(lines, variant).map((textPayload, at) => ({
      insertId: `id${at}`,
      resource: { type: "k8s_container", labels: { pod_name: "web" } },
      severity: "ERROR",
      textPayload,
      timestamp: iso(at),
    }));
    return variant % 4 < 2 ? json(entries.reverse(), variant) : jsonLines(entries);
  },
  "Loki's streams": (lines, variant) => {
    const values = lines.map((line, at) => [`${millis(at)}000000`, line]).reverse();
    const result = ["stdout", "stderr"].map((stream, side) => ({
      stream: { app: "web", stream },
      values: values.filter(([, line]) => Number(!line.includes("HTTP/")) === side),
    }));
    return json({ status: "success", data: { resultType: "streams", result } }, variant);
  },
  "logcli's lines": (lines, variant) =>
    variant % 2 === 0
      ? jsonLines(lines.map((line, at) => ({ labels: { app: "web" }, line, timestamp: iso(at) })).reverse())
      : text(lines.map((line, at) => `${iso(at)} {app="web"} ${line}`).reverse()),
  "the journal": (lines, variant) =>
    jsonLines(
      lines.map((line, at) => ({
        __REALTIME_TIMESTAMP: `${millis(at)}000`,
        _SYSTEMD_UNIT: "web.service",
        MESSAGE: line.includes("\x1b") ? [...Buffer.from(line)] : line,
      })),
      pick(variant, 0, 8),
    ),
};

/** These can lose what the answer rests on, and the plan must then say so. */
export const LOSSY: Record<string, Reshaping> = {
  "lost indentation": (lines, variant) =>
    text(
      pick(
        variant,
        trimmed(lines),
        lines.map((line) => line.replace(/ +/g, " ")),
      ),
    ),
  "an indented block": (lines) => text(lines.map((line) => `    ${line}`)),
  "newest first": (lines, variant) => text(pick(variant, lines, trimmed(lines)).toReversed()),
  "a prefix of unknown form": (lines, variant) =>
    text(
      lines.map((line, at) =>
        pick(variant, `${seconds(at)} [web/7f3a] ${line}`, `${String(at + 1).padStart(4)}  ${line.trim()}`),
      ),
    ),
  "tracebacks flattened with spaces": (lines, variant) =>
    text(recordsOf(lines).map((record) => pick(variant, record, trimmed(record)).join(" "))),
};
