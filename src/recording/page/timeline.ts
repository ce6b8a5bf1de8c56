import { timeText } from "../findings.js";
import type { Replay } from "../replay.js";
import { button, element, type Go, panel, span } from "./elements.js";

/** The call tree, with each call's span of time beside it, and its queries and outgoing calls marked in that. */
export function timeline(replay: Replay, go: Go): { node: HTMLElement; show(step: number): void } {
  const { queries, outgoing, exceptions, duration_ms: total } = replay.file;
  function mark(classes: string, start: number, length: number): HTMLElement {
    const made = span(classes);
    made.style.left = `${(100 * start) / (total || 1)}%`;
    made.style.width = `${(100 * length) / (total || 1)}%`;
    return made;
  }
  const tracks = new Map<number, HTMLElement>();
  const rows = new Map<number, HTMLElement>();
  const pending = replay
    .childrenOf()
    .map((call) => ({ call, depth: 0 }))
    .reverse();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { call, depth } = next;
    const { start_ms, duration_ms, returned, raised, hidden } = replay.call(call);
    const name = span(
      "name",
      element("b", "", replay.functionOf(call).name),
      raised ? span("bad", ` raised ${raised}`) : span("dim", returned && ` → ${returned}`),
    );
    name.style.paddingLeft = `${Math.min(depth, 20)}em`;
    const track = span("track", mark(raised ? "bar failed" : "bar", start_ms, duration_ms));
    const more = span("warn", hidden && `+${hidden.calls} folded`);
    const row = button(
      "row call",
      () => go(replay.stepsOf(call)[0]),
      name,
      more,
      span("time", timeText(duration_ms)),
      track,
    );
    tracks.set(call, track);
    rows.set(call, row);
    pending.push(
      ...replay
        .childrenOf(call)
        .map((each) => ({ call: each, depth: depth + 1 }))
        .reverse(),
    );
  }
  const trackAt = (step: number) => (step ? tracks.get(replay.step(step).call) : undefined);
  for (const [kind, effects] of Object.entries({ query: queries, outgoing }))
    for (const { step, start_ms, duration_ms, count } of effects)
      trackAt(step)?.append(mark(`bar ${kind}`, start_ms, duration_ms / count));
  for (const { step } of exceptions) if (step) trackAt(step)?.append(mark("bar exception", replay.step(step).at_ms, 0));

  const node = panel("calls", "Calls", ...rows.values());
  const legend = ["query", "outgoing", "exception"].map((kind) => span("key", span(`swatch ${kind}`), kind));
  node.firstElementChild?.append(span("legend", ...legend));
  const needle = mark("needle", 0, 0);
  let current: HTMLElement | undefined;
  return {
    node,
    show(step) {
      const { call, at_ms } = replay.step(step);
      current?.classList.remove("current");
      current = rows.get(call);
      current?.classList.add("current");
      current?.scrollIntoView({ block: "nearest" });
      needle.style.left = `${(100 * at_ms) / (total || 1)}%`;
      tracks.get(call)?.append(needle);
    },
  };
}
