/** The overview of a recording that a result carries. It stays small, however large the recording is. */
import { cut } from "../cut.js";
import type { RecordingFile } from "./format.js";
import { kindAndPlace, withOutcomes } from "./outcomes.js";
import type { Replay } from "./replay.js";
import type { CallSummary, Recording } from "./shapes.js";
import { shortStatement } from "./statements.js";
import { rounded, timeByLine } from "./timing.js";

/** The most that a summary takes as indented JSON. The rest of 16 KB is for the response and the notes. */
export const SUMMARY_BYTES = 12_500;
/** Up to so many calls from one line are all listed. */
const LISTED_REPEATS = 3;
const SLOWEST_LINES = 3;
/** Each is tried in turn, until the summary fits: the characters of a value, and the entries of each other list. */
const SIZES = [
  { chars: 300, entries: 20, calls: 100 },
  { chars: 120, entries: 12, calls: 100 },
  { chars: 60, entries: 8, calls: 100 },
  ...[30, 24, 18, 12].map((calls) => ({ chars: 60, entries: 6, calls })),
  ...[12, 6, 3, 1].map((calls) => ({ chars: 40, entries: Math.min(calls, 3), calls })),
];

/** The share of its weight that an exception has if it repeats an earlier one at its line. */
const REPEAT_WEIGHT = 0.05;

type Exception = Recording["exceptions"][number];

interface Listed {
  call: number;
  depth: number;
  repeated?: number;
  duration_ms: number;
  /** Never more than its caller's, so a call is listed only with its callers. */
  weight: number;
}

/** `locate` gives a recorded file's path on this machine. */
export function summarise(replay: Replay, locate: (file: string) => string): Recording {
  const { id, instance, pid, request, limit, duration_ms } = replay.file;
  const exceptions = withOutcomes(replay);
  const weightOf = exceptionWeights(exceptions);
  const located = <Item extends { file: string }>(item: Item) => ({ ...item, file: locate(item.file) });
  const [tree, queries, outgoing] = [
    callTree(replay, exceptions, weightOf),
    groupedQueries(replay.file),
    groupedOutgoing(replay.file),
  ];
  const slowest = timeByLine(replay).slice(0, SLOWEST_LINES).map(located);
  let summary: Recording | undefined;
  for (const { chars, entries, calls } of SIZES) {
    const omitted: Record<string, number> = {};
    function heaviest<Item>(name: string, items: Item[], most: number, weight: (item: Item) => number): Item[] {
      if (items.length > most) omitted[name] = items.length - most;
      const kept = new Set(items.toSorted((a, b) => weight(b) - weight(a)).slice(0, most));
      return items.filter((item) => kept.has(item));
    }
    const long = Math.max(4 * chars, 200);
    const cost = (each: { count: number; duration_ms: number; error?: string }) =>
      each.duration_ms + each.count + (each.error ? duration_ms : 0);
    summary = {
      id,
      instance,
      pid,
      ...(request && { request: chars > 60 ? request : shortRequest(request, chars) }),
      steps: replay.length,
      truncated: limit !== undefined,
      duration_ms,
      calls: heaviest("calls", tree, calls, ({ weight }) => weight).map((each) =>
        located(callSummary(replay, each, chars)),
      ),
      exceptions: heaviest("exceptions", exceptions, entries, weightOf).map((each) =>
        located({ ...each, message: cut(each.message, long) }),
      ),
      queries: heaviest("queries", queries, entries, cost).map((each) =>
        located({ ...each, statement: shortStatement(each.statement, long) }),
      ),
      outgoing: heaviest("outgoing", outgoing, entries, cost).map((each) =>
        located({ ...each, url: cut(each.url, long) }),
      ),
      slowest,
      ...(Object.keys(omitted).length > 0 && { omitted }),
    };
    if (Buffer.byteLength(JSON.stringify({ summary }, null, 2)) <= SUMMARY_BYTES) break;
  }
  // The list of sizes is not empty.
  return summary as Recording;
}

/**
 * What an exception adds to the weight of the calls that led to it. A call that takes all of the time gets 1.
 * Swallowed exceptions share a weight of 1, since a single one may well be the bug and many are probably intended.
 */
function exceptionWeights(exceptions: Exception[]): (exception: Exception) => number {
  const firsts = new Set(new Map(exceptions.toReversed().map((each) => [kindAndPlace(each), each])).values());
  const swallowed = 1 / exceptions.filter(({ outcome }) => outcome === "swallowed").length;
  return (each) => ({ raised: 1, swallowed, routine: 0 })[each.outcome] * (firsts.has(each) ? 1 : REPEAT_WEIGHT);
}

function shortRequest(request: NonNullable<Recording["request"]>, chars: number): Recording["request"] {
  const headers = Object.entries(request.headers)
    .slice(0, chars / 4)
    .map(([name, value]) => [cut(name, chars), cut(value, chars)]);
  const short = { ...request, headers: Object.fromEntries(headers), body: cut(request.body, 10 * chars) };
  return JSON.stringify(short) === JSON.stringify(request) ? request : { ...short, truncated: true };
}

function callSummary(replay: Replay, { call, depth, repeated, duration_ms }: Listed, chars: number): CallSummary {
  const { returned, raised, unfinished } = replay.call(call);
  const { name, file, line } = replay.functionOf(call);
  const given = replay.argumentsOf(call).slice(0, chars / 5);
  return {
    step: replay.stepsOf(call)[0] ?? 0,
    depth,
    function: name,
    file,
    line,
    arguments: Object.fromEntries(given.map(({ name, value }) => [name, cut(value, chars)])),
    ...(returned !== undefined && { returned: cut(returned, 2 * chars) }),
    ...(raised && { raised }),
    duration_ms,
    ...(repeated && { repeated }),
    ...(unfinished && { unfinished }),
  };
}

/** The calls in tree order. Of many from one line, it has the first, and those that raised or took a new branch. */
function callTree(replay: Replay, exceptions: Exception[], weightOf: (exception: Exception) => number): Listed[] {
  const total = replay.file.duration_ms;
  const nearException = new Map<number, number>();
  for (const each of exceptions.filter(({ step, outcome }) => step > 0 && outcome !== "routine")) {
    for (const { call } of replay.stack(each.step))
      nearException.set(call, Math.max(nearException.get(call) ?? 0, weightOf(each)));
  }
  const listed: Listed[] = [];
  const pending = below(undefined).reverse();
  function below(parent: Listed | undefined): Listed[] {
    const groups = new Map<string, number[]>();
    for (const call of replay.childrenOf(parent?.call)) {
      const key = `${replay.call(call).function} ${replay.call(call).called_at}`;
      if (!groups.get(key)?.push(call)) groups.set(key, [call]);
    }
    const depth = parent ? parent.depth + 1 : 0;
    const entries = [...groups.values()].flatMap((group) => {
      const calls = group.map((call) => replay.call(call));
      const count = calls.reduce((sum, { hidden }) => sum + 1 + (hidden?.calls ?? 0), 0);
      const all = calls.reduce((sum, each) => sum + each.duration_ms + (each.hidden?.duration_ms ?? 0), 0);
      const unusual = group
        .slice(1)
        .filter((call) => count <= LISTED_REPEATS || nearException.has(call) || replay.call(call).late);
      return [...group.slice(0, 1), ...unusual.slice(0, LISTED_REPEATS)].map((call, index) => {
        const standsForGroup = index === 0 && count > LISTED_REPEATS;
        const duration_ms = standsForGroup ? rounded(all) : replay.call(call).duration_ms;
        const own = (nearException.get(call) ?? 0) + duration_ms / (total || 1) + 0.1 / (depth + 1);
        return {
          call,
          depth,
          duration_ms,
          weight: Math.min(own, parent?.weight ?? own),
          ...(standsForGroup && { repeated: count }),
        };
      });
    });
    return entries.sort((a, b) => a.call - b.call);
  }
  for (let next = pending.pop(); next; next = pending.pop()) {
    listed.push(next);
    pending.push(...below(next).reverse());
  }
  return listed;
}

function grouped<
  Item extends { count: number; duration_ms: number; start_ms: number; file: string; line: number; error?: string },
>(
  items: Item[],
  keyOf: (item: Item) => string,
  merge: (first: Item, later: Item) => Partial<Item>,
): Omit<Item, "start_ms">[] {
  const groups = new Map<string, Item>();
  for (const item of items) {
    const key = [keyOf(item), item.file, item.line, item.error].join("\n");
    const first = groups.get(key);
    const sums = first && {
      count: first.count + item.count,
      duration_ms: rounded(first.duration_ms + item.duration_ms),
    };
    groups.set(key, first ? { ...first, ...merge(first, item), ...sums } : item);
  }
  return [...groups.values()].map(({ start_ms: _, ...rest }) => rest);
}

const withoutLiterals = (statement: string) => statement.replace(/'(?:[^']|'')*'|(?<![\w$"])\d+(?:\.\d+)?\b/g, "?");

/** Statements that differ only in their literals are one, and then have `?` for those. */
export function groupedQueries({ queries }: RecordingFile): Recording["queries"] {
  return grouped(
    queries.map((each) => ({ ...each, statement: each.statement.replace(/\s+/g, " ").trim() })),
    ({ statement }) => withoutLiterals(statement),
    (first, later) => (first.statement === later.statement ? {} : { statement: withoutLiterals(later.statement) }),
  );
}

function groupedOutgoing({ outgoing }: RecordingFile): Recording["outgoing"] {
  return grouped(
    outgoing,
    ({ method, url, status }) => `${method} ${url} ${status}`,
    () => ({}),
  );
}
