import { startsRecord } from "../times.js";
import { parseFrameLine } from "./frame-line.js";
import {
  type ExceptionLine,
  isErrorName,
  type LoggedException,
  type LoggedTraceback,
  MAX_LINKS,
  type Position,
  parseExceptionLine,
} from "./logged-exception.js";

const HIDDEN_FRAMES = /^\(\d+ additional frame\(s\) were not displayed\)$/;
const HEADER = /^Stacktrace \(most recent call (first|last)\):$/;
const MAX_MESSAGE_LINES = 40;
const MAX_STRAY_LINES = 5;
const MAX_FRAMES = 500;

/** Reads the text that Sentry puts in issues and mails: each exception above its frames, and the root cause first. */
export class SentryTextReader {
  /** The last line that could be an exception, while the lines after it could be its message. */
  private title: (ExceptionLine & { at: Position; isAnnounced: boolean; isAfterBlank: boolean }) | undefined;
  private trace: LoggedTraceback | undefined;
  /** The exception whose frames are being read. */
  private current: LoggedException | undefined;
  private isInnermostFirst = false;
  private links = 0;

  constructor(private readonly onTraceback: (trace: LoggedTraceback) => void) {}

  /** Says whether the line was part of such a text. It is asked only while no other traceback is open. */
  read(line: string, at: Position): boolean {
    if (this.title === undefined && this.trace === undefined) {
      if (line.length < 5000 && /^\s*[A-Z_]*[a-z][\w.]*(?::|$)/.test(line)) this.noteTitle(line.trim(), at);
      return false;
    }
    const text = line.trim();
    if (text === "" || text === "...") {
      if (this.title && text === "") this.title.isAfterBlank = true;
      return this.trace !== undefined;
    }
    const order = HEADER.exec(text)?.[1];
    if (order !== undefined || HIDDEN_FRAMES.test(text)) {
      // The frames that are left out are the outermost, so a mark below the others shows their order.
      this.isInnermostFirst ||= order === "first" || this.title === undefined;
      if (this.title) this.title.isAnnounced = true;
      return true;
    }
    return this.readFrame(text, at) || this.readOther(text, at);
  }

  flush(): void {
    this.endException();
    if (this.trace && this.title && isErrorName(this.title.type)) this.begin(this.title);
    if (this.trace) this.onTraceback(this.trace);
    this.trace = this.title = this.current = undefined;
    this.links = 0;
  }

  private readFrame(text: string, at: Position): boolean {
    const frame = parseFrameLine(text);
    if (frame === undefined) return false;
    const { title } = this;
    // A stack that is printed below some `Note: text` has absolute paths. Sentry's are relative.
    if (title && (title.isAnnounced || isErrorName(title.type) || !/^[/<]/.test(frame.file))) this.begin(title);
    this.title = undefined;
    if (this.trace === undefined || this.current === undefined) return false;
    if (this.current.frames.length < MAX_FRAMES) this.current.frames.push(frame);
    this.trace.end = at;
    return true;
  }

  private readOther(text: string, at: Position): boolean {
    const { title } = this;
    const last = title ? undefined : this.current?.frames.at(-1);
    const exception = parseExceptionLine(text);
    if (last && last.source === undefined && !(exception && isErrorName(exception.type)) && !startsRecord(text)) {
      last.source = text.replace(/\.{3}$/, "");
      return true;
    }
    if (last && /^[~^ ]+$/.test(text)) return true;
    const isOver =
      /^(?:Sentry [Ii]ssue|The above exception|During handling)|\(most recent call/.test(text) || startsRecord(text);
    // A statement may have several lines, and a paste a stray one.
    const isNearFrame = this.trace !== undefined && at.recordNumber - this.trace.end.recordNumber < MAX_STRAY_LINES;
    if (last && isNearFrame && !isOver && exception === undefined) return false;
    const isInMessage = title && !isOver && at.recordNumber - title.at.recordNumber <= MAX_MESSAGE_LINES;
    if (isInMessage && !(exception && (title.isAfterBlank || !isErrorName(title.type)))) return false;
    if (exception === undefined || isOver) this.flush();
    else this.noteTitle(text, at);
    return false;
  }

  private noteTitle(text: string, at: Position): void {
    const exception = parseExceptionLine(text);
    if (exception === undefined) return;
    this.endException();
    this.title = { ...exception, at, isAnnounced: false, isAfterBlank: false };
  }

  private begin({ type, message, at }: ExceptionLine & { at: Position }): void {
    const cause = this.links++ < MAX_LINKS ? this.trace?.raised : undefined;
    this.current = { type, message, frames: [], members: [], cause };
    this.trace = { raised: this.current, start: this.trace?.start ?? at, end: at };
  }

  private endException(): void {
    if (this.isInnermostFirst) this.current?.frames.reverse();
    this.current = undefined;
    this.isInnermostFirst = false;
  }
}
