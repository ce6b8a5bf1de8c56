import { TextDecoder } from "node:util";
import { LineSplitter } from "../../../line-splitter.js";
import { MAX_DOCUMENT_CHARS } from "./entry.js";

const HEAD_BYTES = 4;
const UTF8_BOM = Buffer.from("\ufeff");

/** Turns a saved log's bytes into lines. UTF-8 and UTF-16 are told apart by their first bytes. */
export class SavedLogDecoder {
  /** A whole JSON export may be one line. One byte over the limit is enough to see that it was cut. */
  private readonly splitter = new LineSplitter({ maxBytes: MAX_DOCUMENT_CHARS + 1, endsAtReturn: true });
  /** The first bytes, until there are enough to tell the encoding. */
  private head: Buffer | undefined = Buffer.alloc(0);
  /** Set for UTF-16, which is converted to UTF-8 before it is split. */
  private utf16: TextDecoder | undefined;

  constructor(private readonly onLine: (line: string) => void) {}

  write(chunk: Uint8Array): void {
    if (this.head) this.detectEncoding(Buffer.concat([this.head, chunk]));
    else if (this.utf16) this.split(Buffer.from(this.utf16.decode(chunk, { stream: true })));
    else this.split(chunk);
  }

  end(): void {
    this.split(this.head ?? Buffer.from(this.utf16?.decode() ?? ""));
    for (const line of this.splitter.end()) this.onLine(line);
  }

  private detectEncoding(head: Buffer): void {
    this.head = head.length < HEAD_BYTES ? head : undefined;
    if (this.head) return;
    const encoding = encodingOf(head);
    if (encoding !== "utf-8") this.utf16 = new TextDecoder(encoding);
    this.write(UTF8_BOM.equals(head.subarray(0, UTF8_BOM.length)) ? head.subarray(UTF8_BOM.length) : head);
  }

  private split(utf8: Uint8Array): void {
    for (const line of this.splitter.push(utf8)) this.onLine(line);
  }
}

function encodingOf([a, b, c, d]: Uint8Array): string {
  if ((a === 0xff && b === 0xfe) || (a !== 0 && b === 0 && c !== 0 && d === 0)) return "utf-16le";
  if ((a === 0xfe && b === 0xff) || (a === 0 && b !== 0 && c === 0 && d !== 0)) return "utf-16be";
  return "utf-8";
}
