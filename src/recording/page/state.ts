import { type Part, partsOf } from "../parts.js";
import type { Replay } from "../replay.js";
import { button, element, type Go, placeText, span } from "./elements.js";

const SHORT_CHARS = 50;

/** A long value opens into its parts. */
function variable({ name, value }: Part, isChanged = false): HTMLElement {
  const line = [element("b", "", name), " = ", span(isChanged ? "changed" : "", value)];
  const parts = value.length > SHORT_CHARS ? partsOf(value) : [];
  if (parts.length === 0) return element("div", "variable", ...line);
  return element("details", "variable", element("summary", "", ...line), ...parts.map((part) => variable(part)));
}

export function variableRows(replay: Replay, step: number): HTMLElement[] {
  const { changes = [], kind, call } = replay.step(step);
  const returned =
    kind === "return" ? [variable({ name: "(returned)", value: replay.call(call).returned ?? "" }, true)] : [];
  return [...returned, ...replay.variables(step).map((each) => variable(each, changes.includes(each)))];
}

export function stackRows(replay: Replay, step: number, go: Go): HTMLElement[] {
  return replay
    .stack(step)
    .map((each) => button("row", () => go(each.step), element("b", "", each.name), span("dim", placeText(each))));
}
