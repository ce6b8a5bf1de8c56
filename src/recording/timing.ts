import { cut } from "../probes/cut.js";
import type { Replay } from "./replay.js";
import type { Recording } from "./shapes.js";

const SOURCE_CHARS = 120;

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
  const children = replay.childrenOf(call).map((each) => replay.call(each));
  const lines = new Map<number, { step: number; time: number; whole: number; turns: number }>();
  let inFolds = 0;
  for (const [index, step] of steps.entries()) {
    const { line, at_ms } = replay.step(step);
    const next = replay.file.steps[(steps[index + 1] ?? 0) - 1];
    const until = next?.at_ms ?? start_ms + duration_ms;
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

/** How much of the span the calls fill. Those of concurrent tasks overlap. */
function covered(calls: { start_ms: number; duration_ms: number }[], from: number, to: number): number {
  let [total, reached] = [0, from];
  for (const { start_ms, duration_ms } of calls) {
    if (start_ms >= to) break;
    const end = Math.min(start_ms + duration_ms, to);
    total += Math.max(0, end - Math.max(start_ms, reached));
    reached = Math.max(reached, end);
  }
  return total;
}
