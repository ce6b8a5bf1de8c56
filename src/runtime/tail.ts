const KEPT_CHARS = 4096;

/** Keeps only the end of a text that may grow without bound, such as a process's stderr. */
export class Tail {
  text = "";
  private readonly decoder = new TextDecoder();

  add(chunk: Uint8Array | string): void {
    const added = typeof chunk === "string" ? chunk : this.decoder.decode(chunk, { stream: true });
    this.text = (this.text + added).slice(-KEPT_CHARS);
  }
}

export async function lastLines<Line>(count: number, lines: AsyncIterable<Line>): Promise<Line[]> {
  const kept: Line[] = [];
  for await (const line of lines) if (kept.push(line) > count) kept.shift();
  return kept;
}
