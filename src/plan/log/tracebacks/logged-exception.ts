export interface TracebackFrame {
  file: string;
  line: number;
  /** Absent for the place of a SyntaxError. */
  name?: string;
  /** The line's text as the log quotes it, which may be only its start. */
  source?: string;
}

/** Stands in for a frame that the log has, but that could not be read. */
export const UNREAD_FRAME: TracebackFrame = Object.freeze({ file: "<unread>", line: 0 });

/** The most that is kept of an exception's message. */
export const MAX_MESSAGE_CHARS = 500;
/** The most exceptions that are kept of one chain of causes. */
export const MAX_LINKS = 50;

/** What the last line of a traceback says. */
export interface ExceptionLine {
  type: string;
  message: string;
}

/** An exception as a log shows it. `type` is empty where the log was cut before it. */
export interface LoggedException extends ExceptionLine {
  /** The outermost first. */
  frames: TracebackFrame[];
  /** What it was raised from, or while handling. */
  cause?: LoggedException;
  /** The exceptions of a group. */
  members: LoggedException[];
  /** Its header, or the cause that the log says it has, is missing. */
  lacksStart?: boolean;
}

/** A place in the log. */
export interface Position {
  /** Counts every line of the log, from every container. */
  lineNumber: number;
  /** Counts one process's lines outside tracebacks, so that a long traceback is still next to the lines around it. */
  recordNumber: number;
  time?: string | undefined;
}

/**
 * A traceback's header, one of its frames or its exception line, in any text format. `level` is the depth in exception
 * groups. A `headless` start is implied by a frame that came with no header. A `title` is an exception on the line
 * above the header, which stands unless an exception line follows.
 */
export type Piece = { at: Position; level: number } & (
  | { kind: "start"; chained: boolean; headless?: boolean; title?: ExceptionLine | undefined }
  | { kind: "frame"; frame: TracebackFrame }
  | { kind: "end"; type: string; message: string }
);

export interface LoggedTraceback {
  raised: LoggedException;
  start: Position;
  end: Position;
  /** Frames with neither a header nor an exception, in the middle of a log. They may be a stack that was only printed. */
  isBare?: boolean;
}

/** The exception with all its causes and group members, the root cause first. */
export function rootCauseFirst(raised: LoggedException): LoggedException[] {
  return [...raised.members.flatMap(rootCauseFirst), ...(raised.cause ? rootCauseFirst(raised.cause) : []), raised];
}

const EXCEPTION_LINE = /^((?:[A-Za-z_][\w<>]*\.|<locals>\.)*([A-Za-z_]\w*))(?::(?: (.*))?)?$/s;

/** Reads `pkg.SomeError: message`, but not `INFO: message`. */
export function parseExceptionLine(text: string): ExceptionLine | undefined {
  const [, type, name = "", message = ""] = EXCEPTION_LINE.exec(text.slice(0, MAX_MESSAGE_CHARS).trimEnd()) ?? [];
  if (type === undefined) return undefined;
  const isClassName = /^_*[A-Z].*[a-z]/.test(name) || (type !== name && /[a-z]/.test(name)) || name === "error";
  return isClassName ? { type, message } : undefined;
}

/** Whether a name is an exception's beyond doubt. Many exceptions have other names. */
export function isErrorName(type: string): boolean {
  return /(?:[a-zA-Z]Error|Exception(?:Group)?|\.(?:Error|error|timeout)|Exit|Interrupt|Timeout|DoesNotExist|NotFound|Denied|Exceeded|Iteration)$/.test(
    type,
  );
}
