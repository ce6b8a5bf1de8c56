/** Turns what an agent recorded into the stored format: in the checkout's terms, with its source lines, and masked. */

import { isAbsolute, relative, sep } from "node:path";
import type { RawRecording, RemoteLine } from "../agent/request-protocol.js";
import { cut } from "../cut.js";
import { driftNote } from "../probes/captures.js";
import { type Mask, milliseconds } from "../probes/requests/captured.js";
import { splitLines } from "../syntax/lines.js";
import type { Debuggee } from "../workers/debuggee.js";
import type { Change, RecordingFile } from "./format.js";

const LINES_AROUND = 3;
const LINE_CHARS = 500;
/** What a line ends by reading: an attribute, a key, or the text that it passes to a call. */
const LAST_READ = /(?:\.(\w+)(?:\(\))?|\[["']([\w-]+)["']\]|\(\s*["']([\w./-]+)["'][^()]*\))\s*(?:#.*)?$/;

export type Recorded = Omit<RecordingFile, "format" | "id" | "recorded_at" | "instance" | "pid" | "python" | "request">;

interface TranslateOptions {
  debuggee: Debuggee;
  root: string;
  note(text: string): void;
}

/** The result is not masked yet. */
export async function translate(
  raw: RawRecording,
  { debuggee: { sources }, root, note }: TranslateOptions,
): Promise<Recorded> {
  const texts = new Map<string, string[]>();
  const known = new Map<string, { file: string; line: number }>();
  function storedPath({ file, mapped }: { file: string; mapped: boolean }): string {
    const below = relative(root, file);
    return mapped && !below.startsWith("..") && !isAbsolute(below) ? below.replaceAll(sep, "/") : file;
  }
  /** A template's or a library's line, whose source is not kept. */
  async function placeWithoutSteps(remote: RemoteLine | null): Promise<{ file: string; line: number }> {
    if (!remote) return { file: "", line: 0 };
    const local = await sources.toLocal(remote.file, remote.line);
    return { file: storedPath(local), line: local.line };
  }
  async function placeOf(index: number | null | undefined, line: number): Promise<{ file: string; line: number }> {
    const remote = raw.functions[index ?? -1]?.file;
    if (remote === undefined) return { file: "", line: 0 };
    let place = known.get(`${line} ${remote}`);
    if (place) return place;
    const local = await sources.toLocal(remote, line);
    const file = storedPath(local);
    if (local.unverified) note(local.unverified);
    if (local.drifted) note(driftNote(local.file, remote));
    if (!texts.has(file)) texts.set(file, splitLines((await sources.text(local.file).catch(() => undefined)) ?? ""));
    place = { file, line: local.line };
    known.set(`${line} ${remote}`, place);
    return place;
  }
  async function inOrder<Item, Result>(items: Item[], convert: (item: Item) => Promise<Result>): Promise<Result[]> {
    const results: Result[] = [];
    for (const item of items) results.push(await convert(item));
    return results;
  }
  const lineIn = async (call: number, line: number) => (await placeOf(raw.calls[call]?.function, line)).line;

  const functions = await inOrder(
    [...raw.functions.entries()],
    async ([index, { name, line, last_line, parameters }]) => ({
      name,
      ...(await placeOf(index, line)),
      last_line: (await placeOf(index, last_line)).line,
      parameters,
    }),
  );
  const calls = await inOrder(raw.calls, async (call) => ({
    function: call.function,
    ...(call.parent !== null && { parent: call.parent, called_at: await lineIn(call.parent, call.called_at) }),
    start_ms: milliseconds(call.start),
    duration_ms: milliseconds(Math.max(0, (call.end ?? raw.seconds) - call.start)),
    ...(call.returned !== null && { returned: call.returned }),
    ...(call.raised !== null && { raised: call.raised }),
    ...(call.end === null && { unfinished: true }),
    ...(call.is_late && { late: true }),
    ...(call.hidden > 0 && { hidden: { calls: call.hidden, duration_ms: milliseconds(call.hidden_seconds) } }),
  }));
  const steps = await inOrder(raw.steps, async ({ call, line, at, kind, changes, folded, exception }) => ({
    call,
    line: await lineIn(call, line),
    at_ms: milliseconds(at),
    ...(kind !== "line" && { kind }),
    ...(changes.length > 0 && {
      changes: changes.map(({ is_global, ...change }) => ({ ...change, ...(is_global && { global: true }) })),
    }),
    ...(folded > 0 && { folded }),
    ...(exception !== null && { exception }),
  }));
  const exceptions = await inOrder(raw.exceptions, async (each) => ({
    step: Math.min(each.step, steps.length),
    type: each.type,
    message: each.message,
    ...(await placeOf(each.function, each.line)),
    handled: each.is_handled,
    ...(each.is_replaced && { replaced: true }),
    ...(each.count > 1 && { count: each.count }),
  }));
  const { failure } = raw;
  if (failure && !exceptions.some(({ type, message }) => type === failure.type && message === failure.message)) {
    const { type, message, place } = failure;
    exceptions.push({ step: 0, type, message, ...(await placeWithoutSteps(place)), handled: false });
  }
  const effects = await inOrder(raw.effects, async ({ method, text, status, ...each }) => ({
    method,
    text,
    status,
    shared: {
      step: Math.min(each.step, steps.length),
      ...(await (each.template ? placeWithoutSteps(each.template) : placeOf(each.function, each.line))),
      start_ms: milliseconds(each.start),
      duration_ms: milliseconds(Math.max(0, each.seconds)),
      count: each.count,
      ...(each.error !== null && { error: each.error }),
    },
  }));
  effects.sort((a, b) => a.shared.start_ms - b.shared.start_ms);
  return {
    duration_ms: milliseconds(raw.seconds),
    overhead_ms: milliseconds(raw.own_seconds),
    ...(raw.limit && { limit: raw.limit }),
    sources: [...texts].flatMap(([file, lines]) => excerpts(file, lines, functions)),
    functions,
    calls,
    steps,
    exceptions,
    queries: effects.flatMap(({ method, text, shared }) => (method ? [] : { statement: text, ...shared })),
    outgoing: effects.flatMap(({ method, text, status, shared }) =>
      method ? { method, url: text, status, ...shared } : [],
    ),
  };
}

/** Only the functions that ran, with a few lines around each. */
function excerpts(file: string, lines: string[], functions: Recorded["functions"]): Recorded["sources"] {
  const ranges: { first: number; last: number }[] = [];
  for (const { line, last_line } of functions.filter((each) => each.file === file).sort((a, b) => a.line - b.line)) {
    const [first, last, earlier] = [Math.max(1, line - LINES_AROUND), last_line + LINES_AROUND, ranges.at(-1)];
    if (earlier && first <= earlier.last + 1) earlier.last = Math.max(earlier.last, last);
    else ranges.push({ first, last });
  }
  return ranges.flatMap(({ first, last }) =>
    first > lines.length
      ? []
      : {
          file,
          line: first,
          source: lines
            .slice(first - 1, last)
            .map((text) => cut(text, LINE_CHARS))
            .join("\n"),
        },
  );
}

/** Each text that a line has read by a name, as `x = vault.get("db_password")` does, with that name. */
export function textsByOrigin({ steps, calls, functions, sources }: Recorded): Record<string, string>[] {
  const code = new Map(
    sources.flatMap(({ file, line, source }) => source.split("\n").map((text, at) => [`${line + at} ${file}`, text])),
  );
  const lastLines = new Map<number, number>();
  return steps.flatMap(({ call, line, changes = [], folded }) => {
    const before = folded ? "" : code.get(`${lastLines.get(call)} ${functions[calls[call]?.function ?? -1]?.file}`);
    lastLines.set(call, line);
    const [, target, rest = ""] = /^\s*(\w+)\s*(?::[^=]+)?=(?!=)(.*)/.exec(before ?? "") ?? [];
    const origin = LAST_READ.exec(rest)?.slice(1).find(Boolean);
    const text = /^b?(["'])(.*)\1$/s.exec(changes.find(({ name }) => name === target)?.value ?? "")?.[2];
    return origin && text ? [{ [origin]: text }] : [];
  });
}

export function masked(recorded: Recorded, mask: Mask): Recorded {
  const cache = new Map<string, string>();
  /** A value is masked by its name too. A loop repeats the same ones. */
  function named(name: string, value: string): string {
    const key = `${name} ${value}`;
    if (!cache.has(key)) cache.set(key, mask({ name, value }).value);
    return cache.get(key) ?? "";
  }
  const change = (each: Change) => ({ ...each, value: each.value && named(each.name, each.value) });
  const { sources, functions, calls, steps, exceptions, queries, outgoing } = recorded;
  return {
    ...recorded,
    sources: mask(sources),
    calls: calls.map((call) =>
      call.returned
        ? { ...call, returned: named(functions[call.function]?.name.replace(/.*\./, "") ?? "", call.returned) }
        : call,
    ),
    steps: steps.map((step) => (step.changes ? { ...step, changes: step.changes.map(change) } : step)),
    exceptions: mask(exceptions),
    queries: queries.map((query) => ({ ...query, statement: named("", query.statement) })),
    outgoing: outgoing.map((each) => ({ ...each, url: named("", each.url) })),
  };
}
