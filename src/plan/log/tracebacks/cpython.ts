import type { TracebackAssembler } from "./assembler.js";
import { type Position, parseExceptionLine, type TracebackFrame } from "./logged-exception.js";

const FRAME = /^[ >\t]*File "([^"]+)", line (\d+)(?:, in (.+))?$/;
const GROUP_MARGIN = /^( *)(?:[|+](?: |$)|(\+-[-+]))/;
export const CHAIN = /^(?:The above exception was the|During handling of the above)/;
const MAX_GROUP_DEPTH = 12;

/** Reads CPython's tracebacks, and loguru's, which add blank lines and the values of variables. */
export class CPythonReader {
  /** The frame whose source line comes next. */
  private frameAwaitingSource: TracebackFrame | undefined;
  private expectsMember = false;
  private inPrintedStack = false;
  /** Matches the prefix that a logger adds to each line when it is given a traceback line by line. */
  private prefix: RegExp | undefined;

  constructor(private readonly assembler: TracebackAssembler) {}

  /** Says whether the line was part of a traceback. */
  read(line: string, at: Position): boolean {
    const { assembler } = this;
    if (!assembler.hasPieces) {
      this.prefix = undefined;
      if (!line.includes('File "') && !line.includes("(most recent call last)")) return false;
    }
    let text = this.withoutPrefix(line.slice(0, 4000).trimEnd());
    const margin = GROUP_MARGIN.exec(text);
    const level = Math.min(MAX_GROUP_DEPTH, Math.max(0, ((margin?.[1]?.length ?? 0) >> 1) - 1));
    if (margin?.[2]) {
      this.expectsMember = /\d/.test(text);
      return true;
    }
    if (margin) text = text.slice(margin[0].length);
    if (text === "") return true;

    if (text.endsWith("Traceback (most recent call last):")) {
      this.inPrintedStack = this.expectsMember = false;
      assembler.start(at, level);
      // A message before the header, on the same line, may name the request.
      return /^\s*(?:Exception Group )?Traceback/.test(text);
    }
    if (/^(?:Stack \(most recent call last\)|Call stack):$/.test(text)) this.inPrintedStack = true;
    const [, file, number, name] = FRAME.exec(text) ?? [];
    if (file !== undefined) {
      this.frameAwaitingSource = { file: file.replaceAll("\\", "/"), line: Number(number), name };
      if (!this.inPrintedStack) assembler.frame(at, level, this.frameAwaitingSource);
      return true;
    }
    if (text.startsWith("  ") || text.startsWith("\t")) {
      if (this.frameAwaitingSource) this.frameAwaitingSource.source = text.trim();
      this.frameAwaitingSource = undefined;
      return assembler.awaitsEnd(level) || margin !== null;
    }
    if (CHAIN.test(text)) {
      assembler.chain(at, level);
      return true;
    }
    const exception = (assembler.awaitsEnd(level) || (margin && this.expectsMember)) && parseExceptionLine(text);
    if (!exception) return margin !== null;
    assembler.end(at, level, exception);
    this.frameAwaitingSource = undefined;
    this.expectsMember = false;
    return true;
  }

  private withoutPrefix(text: string): string {
    if (text.startsWith("  ")) return text;
    const known = this.prefix?.exec(text);
    if (known) return text.slice(known[0].length);
    const at = text.search(/ {2}(?:File "[^"]+", line \d+(?:, in \S+)?$|\+ Exception Group Traceback)/);
    const prefix = text.slice(0, Math.max(0, at));
    if (!/\w/.test(prefix) || prefix.length > 200) return text;
    this.prefix = new RegExp(
      `^${prefix
        .replace(/[^\w ]/g, "\\$&")
        .replace(/\d+/g, "\\d+")
        .replace(/ $/, "(?: |$)")}`,
    );
    return text.slice(at);
  }
}
