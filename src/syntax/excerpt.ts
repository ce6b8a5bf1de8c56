import { cut } from "../cut.js";
import { splitLines } from "./lines.js";

const LINE_CHARS = 200;

/** Numbered lines of a text around one line, which is marked: `> 17 | total = 0`. */
export function excerpt(text: string, line: number, around: number): string {
  const first = Math.max(1, line - around);
  const lines = splitLines(text).slice(first - 1, line + around);
  return numbered(
    lines.map((code, index) => [first + index, code]),
    line,
  );
}

/** The same for lines that have their numbers with them. */
export function numbered(lines: readonly (readonly [number, string])[], marked: number): string {
  const width = String(lines.at(-1)?.[0]).length;
  const texts = lines.map(([number, code]) =>
    `${number === marked ? ">" : " "} ${String(number).padStart(width)} | ${cut(code, LINE_CHARS)}`.trimEnd(),
  );
  return texts.join("\n");
}
