/** Splits as Python counts lines. A final line end starts no further line. */
export function splitLines(text: string): string[] {
  const lines = text.split(/\r\n?|\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

export function holdsCode(line: string): boolean {
  return /^\s*[^\s#]/.test(line);
}

/** The line itself if it holds code, else the next that does, else the last before it. */
export function nearestCodeLine(lines: readonly string[], line: number): number {
  const next = lines.findIndex((text, index) => index >= line - 1 && holdsCode(text));
  return (next >= 0 ? next : lines.findLastIndex(holdsCode)) + 1 || line;
}

export function withoutSpaces(text: string): string {
  return text.replace(/\s+/g, "");
}

/** The lines where a statement starts, whatever its spacing. Whole lines are preferred to parts of lines. */
export function linesOfStatement(lines: readonly string[], statement: string): number[] {
  const wanted = withoutSpaces(statement);
  if (wanted === "") return [];
  const code = lines.map((line) => (holdsCode(line) ? withoutSpaces(line) : ""));
  const where = (test: (line: string, index: number) => boolean) =>
    code.flatMap((line, index) => (line !== "" && test(line, index) ? [index + 1] : []));
  const whole = where((line) => line === wanted || line.startsWith(`${wanted}#`));
  if (whole.length > 0) return whole;
  return where((line, index) => {
    if (!wanted.startsWith(line)) return line.includes(wanted);
    return code
      .slice(index, index + wanted.length)
      .join("")
      .startsWith(wanted);
  });
}
