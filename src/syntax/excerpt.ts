import { splitLines } from "./lines.js";

const LINE_CHARS = 200;

/** Numbered lines of a text around one line, which is marked: `> 17 | total = 0`. */
export function excerpt(text: string, line: number, around: number): string {
  const first = Math.max(1, line - around);
  const lines = splitLines(text).slice(first - 1, line + around);
  const width = String(first + lines.length - 1).length;
  const numbered = lines.map((code, index) => {
    const shown = code.length > LINE_CHARS ? `${code.slice(0, LINE_CHARS)}...` : code;
    return `${first + index === line ? ">" : " "} ${String(first + index).padStart(width)} | ${shown}`.trimEnd();
  });
  return numbered.join("\n");
}
