import { distance } from "fastest-levenshtein";
import type { FunctionSpan } from "../../syntax/functions.js";
import { holdsCode, nearestCodeLine, withoutSpaces } from "../../syntax/lines.js";
import { lastPart } from "../../syntax/names.js";
import type { TracebackFrame } from "../log/tracebacks/logged-exception.js";

/**
 * How a file compares with what the log says of one frame.
 *
 * - `same`, `moved`: the quoted line is in the named function, at the expected line or at one other.
 * - `repeated`: it has moved, and is there several times.
 * - `renamed`: it is there, but in a function of another name.
 * - `edited`: the function has a line that is much like it.
 * - `rewritten`: only the function is there.
 * - `missing`: neither is.
 */
export type Verdict = "same" | "moved" | "repeated" | "renamed" | "edited" | "rewritten" | "missing";

export interface CheckedFile {
  lines: readonly string[];
  functions: readonly FunctionSpan[];
}

/** The share of its characters that an edited line may have changed. */
const MAX_EDIT = 0.5;
/** A shorter line could be the start of the quoted text by chance. */
const MIN_TELLING_CHARS = 12;

/** Finds the frame's line in a file that may have been edited since, by the log's function name and source line. */
export function checkFrame(
  file: CheckedFile,
  frame: TracebackFrame,
  expected: number,
): { line: number; verdict: Verdict } {
  const { lines, functions } = file;
  const name = lastPart(frame.name ?? "<");
  // A module, a lambda or a class's body has no `def` to look for.
  const isFunction =
    !name.startsWith("<") && !lines.some((text) => text.trimStart().match(/^class (\w+)/)?.[1] === name);
  const spans = functions.filter((span) => lastPart(span.name) === name);
  const isInScope = (line: number) =>
    isFunction
      ? spans.some((span) => span.line <= line && line <= span.lastLine)
      : name !== "<module>" || !functions.some((span) => span.bodyLine <= line && line <= span.lastLine);
  const isThere = frame.source ? quotes(lines, expected, frame.source) : holdsCode(lines[expected - 1] ?? "");
  if (isThere && isInScope(expected)) return { line: expected, verdict: "same" };

  const nearestFirst = lines
    .map((_, index) => index + 1)
    .sort((a, b) => Math.abs(a - expected) - Math.abs(b - expected));
  const quoting = nearestFirst.filter((line) => frame.source && quotes(lines, line, frame.source));
  const [found, another] = quoting.filter(isInScope);
  if (found !== undefined) return { line: found, verdict: another === undefined ? "moved" : "repeated" };
  const inScope = nearestFirst.filter((line) => isInScope(line) && holdsCode(lines[line - 1] ?? ""));
  const similar = frame.source && mostSimilar(lines, inScope, frame.source);
  if (similar && isFunction) return { line: similar, verdict: "edited" };
  if (quoting[0] !== undefined) return { line: quoting[0], verdict: "renamed" };
  if (similar) return { line: similar, verdict: "edited" };
  const span = spans.toSorted((a, b) => Math.abs(a.line - expected) - Math.abs(b.line - expected))[0];
  const line = nearestCodeLine(lines, Math.max(1, Math.min(expected, lines.length)));
  if (span === undefined) return { line, verdict: "missing" };
  return { line: span.bodyLine <= line && line <= span.lastLine ? line : span.bodyLine, verdict: "rewritten" };
}

/** A log may quote only the start of a line, or, once it is flattened, a statement's further lines with it. */
function quotes(lines: readonly string[], line: number, source: string): boolean {
  const [text, quoted] = [
    withoutSpaces(lines[line - 1] ?? ""),
    withoutSpaces(source.replace(/\.{3}<\d+ lines>.*/, "")),
  ];
  if (text === "" || quoted === "") return false;
  return (
    text.startsWith(quoted) ||
    (quoted.startsWith(text) && withoutSpaces(lines.slice(line - 1, line + 20).join("")).startsWith(quoted))
  );
}

function mostSimilar(lines: readonly string[], among: readonly number[], source: string): number | undefined {
  const quoted = withoutSpaces(source).slice(0, 200);
  const edits = among.slice(0, 2000).map((line) => {
    const text = withoutSpaces(lines[line - 1] ?? "").slice(0, 200);
    // A flattened log may have run on from the line into other text.
    if (text.length >= MIN_TELLING_CHARS && quoted.startsWith(text)) return { line, share: 0 };
    return { line, share: distance(text, quoted) / Math.max(text.length, quoted.length) };
  });
  return edits.filter(({ share }) => share <= MAX_EDIT).sort((a, b) => a.share - b.share)[0]?.line;
}
