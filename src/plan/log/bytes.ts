import { TextDecoder } from "node:util";

export const MAX_LINE = 1 << 20;

/**
 * Turns a saved log's bytes into lines, whatever the chunks. UTF-8 and UTF-16 are told apart by their first bytes.
 * No more than one character over MAX_LINE is kept of a line, which is enough for the reader to see that it was cut.
 */
export class LineDecoder {
  private decoder: TextDecoder | undefined;
  private head = Buffer.alloc(0);
  private rest = "";
  private isAfterReturn = false;

  constructor(private readonly onLine: (line: string) => void) {}

  write(chunk: Uint8Array): void {
    if (this.decoder) {
      this.split(this.decoder.decode(chunk, { stream: true }));
      return;
    }
    this.head = Buffer.concat([this.head, chunk]);
    if (this.head.length < 4) return;
    this.decoder = new TextDecoder(encodingOf(this.head));
    this.write(this.head);
  }

  end(): void {
    this.split(this.decoder ? this.decoder.decode() : this.head.toString());
    if (this.rest !== "") this.onLine(this.rest);
    this.rest = "";
  }

  private split(text: string): void {
    if (text === "") return;
    // A chunk may end between the characters of one line end.
    const fresh = this.isAfterReturn ? text.replace(/^\r*\n?/, "") : text;
    this.isAfterReturn = text.endsWith("\r");
    const pieces = fresh.includes("\r") ? fresh.split(/\r+\n?|\n/) : fresh.split("\n");
    for (const [index, piece] of pieces.entries()) {
      if (this.rest.length <= MAX_LINE) this.rest += piece.slice(0, MAX_LINE + 1 - this.rest.length);
      if (index === pieces.length - 1) break;
      this.onLine(this.rest);
      this.rest = "";
    }
  }
}

function encodingOf([a, b, c, d]: Uint8Array): string {
  if ((a === 0xff && b === 0xfe) || (a !== 0 && b === 0 && c !== 0 && d === 0)) return "utf-16le";
  if ((a === 0xfe && b === 0xff) || (a === 0 && b !== 0 && c === 0 && d !== 0)) return "utf-16be";
  return "utf-8";
}
