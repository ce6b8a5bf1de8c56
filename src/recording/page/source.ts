import type { Replay } from "../replay.js";
import { button, element, type Go, span } from "./elements.js";

const LINES_AROUND = 1;

/** The function's source. Beside each line is what it did the last time that it ran before this step. */
export function sourceRows(replay: Replay, step: number, go: Go): HTMLElement[] {
  const { call, file, line: current } = replay.moment(step);
  const { line: first, last_line: last } = replay.functionOf(call);
  const steps = replay.stepsOf(call);
  const beside = new Map<number, HTMLElement>();
  beside.set(
    first,
    span(
      "values",
      replay
        .argumentsOf(call)
        .map(({ name, value }) => `${name} = ${value}`)
        .join(", "),
    ),
  );
  for (const each of steps.filter((other) => other <= step)) {
    const { line, kind, exception = -1 } = replay.step(each);
    const raised = replay.file.exceptions[exception];
    const changes = each < step ? replay.effectOf(each) : [];
    if (kind === "return") beside.set(line, span("values", `→ ${replay.call(call).returned}`));
    else if (kind === "raise")
      beside.set(line, span("values bad", raised ? `${raised.type}: ${raised.message}` : "raised"));
    else if (changes.length > 0)
      beside.set(
        line,
        span("values", changes.map(({ name, value }) => `${name} = ${value ?? "<deleted>"}`).join(", ")),
      );
  }

  const recorded = replay.linesOf(file);
  const lines = [...recorded].filter(([line]) => line >= first - LINES_AROUND && line <= last + LINES_AROUND);
  if (!recorded.has(current))
    return [element("p", "dim", `The recording has no source for line ${current} of ${file}.`)];
  return lines.map(([line, text]) => {
    const passes = steps.filter((each) => replay.step(each).line === line);
    const state = line === current ? "current" : passes.length > 0 || line === first ? "" : "unrun";
    const toPass = () => go(passes.find((each) => each > step) ?? passes[0]);
    return button(
      `row line ${state}`,
      toPass,
      span("number", String(line)),
      element("code", "", text),
      beside.get(line),
    );
  });
}
