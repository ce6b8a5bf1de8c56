import { cut } from "../cut.js";
import type { Replay } from "./replay.js";
import type { Recording } from "./shapes.js";

const SOURCE_CHARS = 120;
const YIELDS = /^[^#'"]*\byield\b/;

type Span = [from: number, to: number];

export const rounded = (milliseconds: number) => Math.round(milliseconds * 100) / 100;

/**
 * The time of each line, longest first, without the calls that it made and that have steps. Folded lines have no times
 * of their own, so theirs counts for the line of that call which took longest among those that were repeated.
 */
export function timeByLine(replay: Replay): Recording["slowest"] {
  const lines = new Map<string, Recording["slowest"][number]>();
  for (const call of replay.file.calls.keys()) {
    const { name, file } = replay.functionOf(call);
    for (const [line, { step, time }] of ownTimes(replay, call)) {
      const source = cut(replay.linesOf(file).get(line)?.trim() ?? "", SOURCE_CHARS);
      const entry = lines.get(`${line} ${file}`) ?? { step, function: name, file, line, source, duration_ms: 0 };
      lines.set(`${line} ${file}`, { ...entry, duration_ms: entry.duration_ms + time });
    }
  }
  return [...lines.values()]
    .map((each) => ({ ...each, duration_ms: rounded(each.duration_ms) }))
    .sort((a, b) => b.duration_ms - a.duration_ms);
}

function ownTimes(replay: Replay, call: number): Map<number, { step: number; time: number }> {
  const { start_ms, duration_ms } = replay.call(call);
  const steps = replay.stepsOf(call);
  const children = replay
    .childrenOf(call)
    .flatMap((each) => runningSpans(replay, each))
    .sort(([a], [b]) => a - b);
  const lines = new Map<number, { step: number; time: number; whole: number; turns: number }>();
  let inFolds = 0;
  for (const [index, step] of steps.entries()) {
    const { line, at_ms } = replay.step(step);
    const next = replay.file.steps[(steps[index + 1] ?? 0) - 1];
    const until = suspendedAt(replay, step, steps[index + 1]) ?? next?.at_ms ?? start_ms + duration_ms;
    const time = Math.max(0, until - at_ms - covered(children, at_ms, until));
    const entry = lines.get(line) ?? { step, time: 0, whole: 0, turns: 0 };
    lines.set(line, entry);
    entry.turns++;
    if (next?.folded) inFolds += time;
    else Object.assign(entry, { time: entry.time + time, whole: entry.whole + until - at_ms });
  }
  const [longest] = [...lines.values()].sort((a, b) => Number(b.turns > 1) - Number(a.turns > 1) || b.whole - a.whole);
  if (longest) longest.time += inFolds;
  return lines;
}

/**
 * If a generator yielded at this step, the time at which other code was next seen to run.
 * Until its `next` step the time is its consumer's, such as the body of a `with`.
 */
function suspendedAt(replay: Replay, step: number, next: number | undefined): number | undefined {
  const { call, file, line } = replay.moment(step);
  if (!YIELDS.test(replay.linesOf(file).get(line) ?? "") || (next && replay.step(next).folded)) return undefined;
  const other = replay.seek(step, 1, (later) => later === next || !isWithin(replay, replay.step(later).call, call));
  return other === undefined || other === next ? undefined : replay.step(other).at_ms;
}

function isWithin(replay: Replay, call: number | undefined, outer: number): boolean {
  while (call !== undefined && call > outer) call = replay.call(call).parent;
  return call === outer;
}

function runningSpans(replay: Replay, call: number): Span[] {
  const { start_ms, duration_ms } = replay.call(call);
  const [steps, end] = [replay.stepsOf(call), start_ms + duration_ms];
  const spans: Span[] = [];
  let from = start_ms;
  for (const [index, step] of steps.entries()) {
    const next = steps[index + 1];
    const to = suspendedAt(replay, step, next);
    if (to === undefined) continue;
    spans.push([from, to]);
    from = next ? replay.step(next).at_ms : end;
  }
  return [...spans, [from, end]];
}

/** How much of the time the spans fill. Those of concurrent tasks overlap. */
function covered(spans: Span[], from: number, to: number): number {
  let [total, reached] = [0, from];
  for (const [start, stop] of spans) {
    if (start >= to) break;
    const end = Math.min(stop, to);
    total += Math.max(0, end - Math.max(start, reached));
    reached = Math.max(reached, end);
  }
  return total;
}
