import { startsRecord } from "../times.js";
import type { TracebackAssembler } from "./assembler.js";
import { parseFrameLine, resemblesFrame } from "./frame-line.js";
import { GroupMargin } from "./group-margin.js";
import { LinePrefix } from "./line-prefix.js";
import {
  type ExceptionLine,
  isErrorName,
  type Position,
  parseExceptionLine,
  type TracebackFrame,
} from "./logged-exception.js";

export const CHAIN = /^(?:The above exception was the|During handling of the above)/;
/** Carets, loguru's values, and the marks for lines that were left out. */
const ANNOTATION = /^(?:[~^ ]+$|[│└]|\.\.\.|\[Previous line repeated)/;
const FRAME_INDENT = 2;

/**
 * Reads CPython's tracebacks, and loguru's, which add blank lines and the values of variables. Indentation counts
 * relative to the last frame's. A line that is level with that frame has lost its own, and is judged by its text.
 */
export class CPythonReader {
  private readonly prefix = new LinePrefix();
  private readonly groups = new GroupMargin();
  private last: TracebackFrame | undefined;
  private lastIndent = FRAME_INDENT;
  private lastHadPrefix = false;
  private awaitsSource = false;
  private expectsMember = false;
  private inPrintedStack = false;

  constructor(private readonly assembler: TracebackAssembler) {}

  /** Whether frames are being passed over, as those of a stack that was only printed. */
  get isInPrintedStack(): boolean {
    return this.inPrintedStack;
  }

  /** Says whether the line was part of a traceback. */
  read(line: string, at: Position): boolean {
    const { assembler } = this;
    if (!assembler.hasPieces) {
      this.prefix.forget();
      this.groups.reset();
      if (!line.includes('File "') && !line.includes("(most recent call last)") && line !== "Call stack:") return false;
    }
    const whole = line.slice(0, 4000).trimEnd();
    const unprefixed = this.prefix.strip(whole);
    let text = unprefixed ?? whole;
    // A source line that starts with an operator looks like a group's margin.
    const isOperator =
      this.awaitsSource &&
      (this.groups.isSeen ? /^ *\+ (?!Exception Group)/ : /^ *[+|] (?!Exception Group)/).test(text);
    const margin = isOperator ? undefined : this.groups.read(text);
    const level = margin?.level ?? 0;
    if (margin?.rule) {
      this.expectsMember = margin.rule === "member";
      return true;
    }
    if (margin) text = text.slice(margin.width);
    const body = text.trimStart();
    if (body === "") return true;

    if (body.endsWith("Traceback (most recent call last):")) {
      this.inPrintedStack = this.expectsMember = this.awaitsSource = false;
      assembler.start(at, level);
      // A message before the header, on the same line, may name the request.
      return /^(?:Exception Group )?Traceback/.test(body);
    }
    if (body.endsWith(":") && /(?:^| )(?:(?:Stack|created at) \(most recent call last\)|Call stack):$/.test(body))
      this.inPrintedStack = true;
    const indent = text.startsWith("\t") && body !== text.slice(1) ? 8 : text.length - body.length;
    const hasPrefix = unprefixed !== undefined && margin === undefined;
    const frame = parseFrameLine(text);
    if (frame) {
      [this.last, this.awaitsSource, this.lastHadPrefix] = [frame, true, hasPrefix];
      this.lastIndent = body.startsWith(">") ? indent + FRAME_INDENT : indent;
      if (!this.inPrintedStack) assembler.frame(at, level, frame);
      return true;
    }
    if (CHAIN.test(body)) {
      assembler.chain(at, level);
      return true;
    }
    const depth = indent - (hasPrefix === this.lastHadPrefix ? this.lastIndent : FRAME_INDENT);
    const isOpen = assembler.awaitsEnd(level);
    const exception = depth <= 0 && (isOpen || (margin && this.expectsMember)) && parseExceptionLine(body);
    if (exception && (!isOpen || this.isException(exception, depth))) {
      assembler.end(at, level, exception);
      this.awaitsSource = this.expectsMember = false;
      return true;
    }
    const isAnnotation = depth === 0 && ANNOTATION.test(body);
    const isSource = this.awaitsSource && (depth > 0 || (depth === 0 && !isAnnotation && !startsRecord(body)));
    if (!isSource && depth > 0 && resemblesFrame(body, false)) return false;
    if (isSource && this.last) this.last.source = body;
    if (isSource || isAnnotation) this.awaitsSource = false;
    return margin !== undefined || (isOpen && (depth > 0 || isSource || isAnnotation || (depth === 0 && indent > 1)));
  }

  /** Tells an exception from a line of source such as `self.total` or `Size: int = 0`, with no indentation to go by. */
  private isException({ type, message }: ExceptionLine, depth: number): boolean {
    if (isErrorName(type)) return true;
    if (this.assembler.endsUnread || type === "File") return false;
    if (depth < 0 || this.last?.source?.startsWith("raise")) return true;
    return message !== "" && !(this.awaitsSource && message.includes(" = "));
  }
}
