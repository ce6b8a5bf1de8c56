export interface Frame {
  file: string;
  line: number;
  /** Absent for the place of a SyntaxError. */
  name?: string;
  /** The line's text as the log quotes it, which may be only its start. */
  source?: string;
}

/** An exception as a log shows it. `type` is empty where the log was cut before it. */
export interface Raised {
  type: string;
  message: string;
  /** The outermost first. */
  frames: Frame[];
  /** What it was raised from, or while handling. */
  cause?: Raised;
  /** The exceptions of a group. */
  members: Raised[];
}

/** Where in the log something stands. */
export interface Position {
  /** Counts all lines of all origins. */
  order: number;
  /** Counts one origin's lines outside tracebacks, so that a traceback is next to the lines on both of its sides. */
  step: number;
  time?: string | undefined;
}

/** What the readers of every text format reduce a traceback to. `level` is the depth in exception groups. */
export type Piece = { at: Position; level: number } & (
  | { kind: "start"; chained: boolean; headless?: boolean }
  | { kind: "frame"; frame: Frame }
  | { kind: "end"; type: string; message: string }
);

export interface Trace {
  raised: Raised;
  start: Position;
  end: Position;
}

/** The exception and all behind it, the root cause first. */
export function rootFirst(raised: Raised): Raised[] {
  return [...raised.members.flatMap(rootFirst), ...(raised.cause ? rootFirst(raised.cause) : []), raised];
}

const EXCEPTION_LINE = /^((?:[A-Za-z_][\w<>]*\.|<locals>\.)*([A-Za-z_]\w*))(?::(?: (.*))?)?$/s;

/** Reads `pkg.SomeError: message`, but not `INFO: message`. */
export function parseExceptionLine(text: string): { type: string; message: string } | undefined {
  const [, type, name = "", message = ""] = EXCEPTION_LINE.exec(text.slice(0, 500).trimEnd()) ?? [];
  if (type === undefined) return undefined;
  const isClassName = /^_*[A-Z].*[a-z]/.test(name) || (type !== name && /[a-z]/.test(name)) || name === "error";
  return isClassName ? { type, message } : undefined;
}
