const KEPT_CHARS = 4096;

/** Keeps only the end of a text that may grow without bound, such as a process's stderr. */
export class Tail {
  text = "";

  add(chunk: Uint8Array | string): void {
    this.text = (this.text + Buffer.from(chunk).toString()).slice(-KEPT_CHARS);
  }
}

export async function lastLines<Line>(count: number, lines: AsyncIterable<Line>): Promise<Line[]> {
  const kept: Line[] = [];
  for await (const line of lines) if (kept.push(line) > count) kept.shift();
  return kept;
}
