import { startsRecord } from "../times.js";
import { buildTracebacks } from "./build.js";
import { deinterleave } from "./deinterleave.js";
import {
  type ExceptionLine,
  isErrorName,
  type LoggedTraceback,
  MAX_MESSAGE_CHARS,
  type Piece,
  type Position,
  parseExceptionLine,
  type TracebackFrame,
  UNREAD_FRAME,
} from "./logged-exception.js";

/** How many other lines may stand inside one traceback, or between the links of a chain. */
const MAX_INTERRUPTING_LINES = 60;
const MAX_MESSAGE_LINES = 5000;
const MAX_PIECES = 5000;
const MAX_OPEN = 6;
/** With fewer pieces than this, finished tracebacks are held back in case their chain goes on. */
const SHORT_RUN = 20;

/**
 * Builds exceptions from the pieces that the format readers find: chains, groups, and tracebacks that were cut or
 * mixed.
 */
export class TracebackAssembler {
  private pieces: Piece[] = [];
  /** The level of each traceback that has not reached its exception line. */
  private open: number[] = [];
  private isInterleaved = false;
  private isChained = false;
  /** An exception with no traceback of its own, which the next line may name as a cause. */
  private possibleCause: ExceptionLine | undefined;
  /** Whether a new log record has begun since the last exception line, which ends that exception's message. */
  private isPastMessage = false;
  /** The line before the current one, if it was no part of a traceback. */
  private lineAbove = "";
  /** An exception above the log's first record: all that is left of a traceback, unless frames follow it. */
  private loneException: LoggedTraceback | undefined;
  private isAtTop = true;

  constructor(private readonly onTraceback: (trace: LoggedTraceback) => void) {}

  get hasPieces(): boolean {
    return this.pieces.length > 0;
  }

  get isOpen(): boolean {
    return this.open.length > 0;
  }

  /** Whether the last piece is a frame that could not be read. */
  get endsUnread(): boolean {
    const last = this.pieces.at(-1);
    return last?.kind === "frame" && last.frame === UNREAD_FRAME;
  }

  awaitsEnd(level: number): boolean {
    return this.open.includes(level);
  }

  start(at: Position, level: number, headless = false): void {
    const title = headless ? undefined : errorIn(this.lineAbove.replace(/^\[ERROR\] /, ""));
    if (title) this.forgetLoneException();
    [this.lineAbove, this.isAtTop] = ["", false];
    // Another worker's traceback may begin between two links of a chain, so a short run is kept a little longer.
    const mayGoOn = this.pieces.length < SHORT_RUN && at.recordNumber - (this.pieces.at(-1)?.at.recordNumber ?? 0) <= 2;
    const isApart = this.open.length === 0 && level === 0 && !this.isChained && !mayGoOn;
    if (isApart || this.open.length >= MAX_OPEN) this.flush();
    this.isInterleaved ||= this.awaitsEnd(level);
    this.pieces.push({ kind: "start", at, level, chained: this.isChained, headless, title });
    this.open.push(level);
    this.isChained = false;
  }

  frame(at: Position, level: number, frame: TracebackFrame): void {
    if (this.pieces.length >= MAX_PIECES) this.flush();
    if (!this.awaitsEnd(level)) this.start(at, level, true);
    this.pieces.push({ kind: "frame", at, level, frame });
  }

  end(at: Position, level: number, exception: ExceptionLine): void {
    if (this.pieces.length >= MAX_PIECES) this.flush();
    if (!this.awaitsEnd(level)) this.start(at, level);
    this.pieces.push({ kind: "end", at, level, ...exception });
    this.open.splice(this.open.indexOf(level), 1);
    this.possibleCause = undefined;
    this.isPastMessage = false;
  }

  /** Appends a wrapped line to the last exception's message. */
  extendMessage(text: string): void {
    const last = this.pieces.at(-1);
    if (last?.kind === "end" && last.message.length < MAX_MESSAGE_CHARS)
      last.message = `${last.message} ${text}`.trim();
  }

  /** Records that the next exception was raised from the last one, or while handling it. */
  chain(at: Position, level: number): void {
    if (this.possibleCause && this.open.length === 0) this.end(at, level, this.possibleCause);
    this.isChained = true;
  }

  /** Takes note of a line that is not part of a traceback. */
  skipLine(at: Position, text: string): void {
    const last = this.pieces.at(-1);
    this.lineAbove = text;
    if (this.isAtTop) this.readTop(at, text);
    if (last === undefined) return;
    if (this.isPastMessage) this.possibleCause = parseExceptionLine(text);
    this.isPastMessage ||= at.recordNumber !== last.at.recordNumber || startsRecord(text);
    // A message of many lines is a part of its traceback, and must not separate it from the lines below.
    if (!this.isPastMessage && last.kind === "end" && at.lineNumber - last.at.lineNumber < MAX_MESSAGE_LINES)
      last.at = { ...last.at, recordNumber: at.recordNumber + 1 };
    if (at.recordNumber - last.at.recordNumber > MAX_INTERRUPTING_LINES) this.flush();
  }

  forgetLoneException(): void {
    this.loneException = undefined;
  }

  private readTop(at: Position, text: string): void {
    const exception = errorIn(text.replace(/^[ |]+/, ""));
    const raised = exception && { ...exception, frames: [], members: [], lacksStart: true };
    if (raised) this.loneException = { raised, start: at, end: at };
    this.isAtTop = !raised && !startsRecord(text) && at.recordNumber < MAX_INTERRUPTING_LINES;
  }

  /** Gives out all that is held, at the end of the log. */
  finish(): void {
    this.flush();
    if (this.loneException) this.onTraceback(this.loneException);
    this.forgetLoneException();
  }

  flush(): void {
    const { pieces, isInterleaved } = this;
    this.pieces = [];
    this.open = [];
    this.isInterleaved = this.isChained = false;
    this.possibleCause = undefined;
    if (pieces.length > 0)
      for (const trace of buildTracebacks(pieces, isInterleaved ? deinterleave(pieces) : undefined))
        this.onTraceback(trace);
  }
}

function errorIn(text: string): ExceptionLine | undefined {
  const exception = parseExceptionLine(text);
  return exception && isErrorName(exception.type) ? exception : undefined;
}
