import type { LogLine } from "./runtime.js";

const STAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d) /;
const LONGEST_STAMP = 40;
/** Docker cuts a line into messages of this many bytes, and stamps each. */
const MESSAGE_BYTES = 16 * 1024;
/** More of a line than this is dropped, so that a stream with no line end cannot fill the memory. */
const MAX_LINE_BYTES = 2 * 1024 * 1024;

/** Cuts one stream's bytes into lines. */
export class LineSplitter {
  private pending: Buffer[] = [];
  private pendingBytes = 0;

  constructor(private readonly stamped: boolean) {}

  *push(chunk: Uint8Array): Generator<LogLine> {
    let rest = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
    for (let end = rest.indexOf("\n"); end >= 0; end = rest.indexOf("\n")) {
      this.keep(rest.subarray(0, end));
      yield this.take();
      rest = rest.subarray(end + 1);
    }
    this.keep(rest);
  }

  *end(): Generator<LogLine> {
    if (this.pendingBytes > 0) yield this.take();
  }

  private keep(bytes: Buffer): void {
    if (this.pendingBytes > MAX_LINE_BYTES) return;
    this.pending.push(bytes);
    this.pendingBytes += bytes.length;
  }

  private take(): LogLine {
    const line = Buffer.concat(this.pending);
    this.pending = [];
    this.pendingBytes = 0;
    const stamp = this.stamped ? stampAt(line, 0) : null;
    const text = (stamp ? withoutStamps(line, stamp[0].length) : line).toString().replace(/\r$/, "");
    return stamp ? { time: inUtc(stamp), text } : { text };
  }
}

export async function* timestampedLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<LogLine> {
  const splitter = new LineSplitter(true);
  for await (const chunk of chunks) yield* splitter.push(chunk);
  yield* splitter.end();
}

function stampAt(line: Buffer, offset: number): RegExpExecArray | null {
  return STAMP.exec(line.toString("latin1", offset, offset + LONGEST_STAMP));
}

function withoutStamps(line: Buffer, start: number): Buffer {
  const messages: Buffer[] = [];
  for (let at = start; at < line.length; at += stampAt(line, at)?.[0].length ?? 0) {
    messages.push(line.subarray(at, at + MESSAGE_BYTES));
    at += MESSAGE_BYTES;
  }
  return Buffer.concat(messages);
}

function inUtc([, seconds = "", fraction = "", zone]: RegExpExecArray): string {
  const instant = zone === "Z" ? undefined : new Date(seconds + zone).toJSON();
  return `${instant?.slice(0, 19) ?? seconds}.${fraction.padEnd(9, "0")}Z`;
}
