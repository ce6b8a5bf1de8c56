import { GrowableBuffer } from "./growable-buffer.js";

const LF = 0x0a;
const CR = 0x0d;

/** UTF-8 takes at most this many bytes for each unit of a string's length. */
export const MAX_BYTES_PER_CHAR = 3;

export interface LineSplitterOptions {
  /** UTF-8 by default. With `latin1`, each character of a line stands for one byte. */
  encoding?: "latin1";
  /** A longer line is cut to this many bytes. */
  maxBytes: number;
  /** If given, a longer line is refused instead: the error is thrown as soon as the line passes the limit. */
  tooLong?: (bytes: number) => Error;
  /** Whether a run of CRs, with or without an LF after it, also ends a line. Otherwise a CR is part of the line. */
  endsAtReturn?: boolean;
}

/** Splits a byte stream into lines, without their line ends. The lines do not depend on how the stream is chunked. */
export class LineSplitter {
  private readonly partial = new GrowableBuffer();
  private isAfterReturn = false;

  constructor(private readonly options: LineSplitterOptions) {}

  /** Yields the lines that these bytes complete. */
  *push(bytes: Uint8Array): Generator<string> {
    const chunk = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    // The next LF and the next CR are remembered until they are passed, which keeps the work linear.
    let nextLf = -1;
    let nextCr = this.options.endsAtReturn ? -1 : chunk.length;
    for (let start = 0; start < chunk.length; ) {
      if (nextLf < start) nextLf = indexOrLength(chunk, LF, start);
      if (nextCr < start) nextCr = indexOrLength(chunk, CR, start);
      const end = Math.min(nextLf, nextCr);
      const continuesLineEnd = this.isAfterReturn && end === start;
      const keptEnd = start + this.bytesToKeep(end - start);
      this.isAfterReturn = chunk[end] === CR;
      if (end === chunk.length) this.partial.add(chunk.subarray(start, keptEnd));
      else if (!continuesLineEnd) yield this.complete(chunk, start, keptEnd);
      start = end + 1;
    }
  }

  /** Yields the last line, if the stream ended without a line end. */
  *end(): Generator<string> {
    if (this.partial.size > 0) yield this.takePartial();
  }

  private bytesToKeep(count: number): number {
    const { maxBytes, tooLong } = this.options;
    const room = maxBytes - this.partial.size;
    if (tooLong && count > room) throw tooLong(this.partial.size + count);
    return Math.min(count, room);
  }

  private complete(chunk: Buffer, start: number, end: number): string {
    if (this.partial.size === 0) return chunk.toString(this.options.encoding, start, end);
    this.partial.add(chunk.subarray(start, end));
    return this.takePartial();
  }

  private takePartial(): string {
    return this.partial.take().toString(this.options.encoding);
  }
}

function indexOrLength(chunk: Buffer, byte: number, from: number): number {
  const index = chunk.indexOf(byte, from);
  return index < 0 ? chunk.length : index;
}
