import { LineSplitter } from "../line-splitter.js";
import type { LogLine } from "./instance.js";

const STAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d) /;
/** Docker cuts a line into messages of this many bytes, and stamps each. */
const MESSAGE_BYTES = 16 * 1024;
/** More of a line than this is dropped, so that a stream with no line end cannot fill the memory. */
export const MAX_LINE_BYTES = 2 * 1024 * 1024;

/** Turns one stream's bytes into log lines. If `stamped`, the runtime's timestamps become each line's `time`. */
export class LogLineSplitter {
  // Docker's stamps stand at byte offsets, even inside a character, so a line is decoded only once they are removed.
  private readonly splitter = new LineSplitter({ encoding: "latin1", maxBytes: MAX_LINE_BYTES });

  constructor(private readonly stamped: boolean) {}

  *push(chunk: Uint8Array): Generator<LogLine> {
    for (const line of this.splitter.push(chunk)) yield this.parse(line);
  }

  *end(isFollowed = false): Generator<LogLine> {
    for (const line of this.splitter.end()) yield { ...this.parse(line), ...(isFollowed && { mayBeCut: true }) };
  }

  private parse(latin1: string): LogLine {
    const stamp = this.stamped ? STAMP.exec(latin1) : null;
    const bytes = Buffer.from(stamp ? withoutStamps(latin1, stamp[0].length) : latin1, "latin1");
    const text = bytes.toString().replace(/\r$/, "");
    return stamp ? { time: inUtc(stamp), text } : { text };
  }
}

export async function* timestampedLines(
  chunks: AsyncIterable<Uint8Array>,
  isFollowed = false,
): AsyncGenerator<LogLine> {
  const splitter = new LogLineSplitter(true);
  for await (const chunk of chunks) yield* splitter.push(chunk);
  yield* splitter.end(isFollowed);
}

function withoutStamps(latin1: string, start: number): string {
  let messages = "";
  for (let at = start; at < latin1.length; at += STAMP.exec(latin1.slice(at))?.[0].length ?? 0) {
    messages += latin1.slice(at, at + MESSAGE_BYTES);
    at += MESSAGE_BYTES;
  }
  return messages;
}

function inUtc([, seconds = "", fraction = "", zone]: RegExpExecArray): string {
  const instant = zone === "Z" ? undefined : new Date(seconds + zone).toJSON();
  return `${instant?.slice(0, 19) ?? seconds}.${fraction.padEnd(9, "0")}Z`;
}
