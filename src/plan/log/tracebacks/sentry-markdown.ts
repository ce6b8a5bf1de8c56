import {
  type LoggedException,
  type LoggedTraceback,
  MAX_LINKS,
  MAX_MESSAGE_CHARS,
  type Position,
} from "./logged-exception.js";

const TYPE = /^\*\*Type:\*\* ([\w.]+)$/;
const VALUE = /^\*\*Value:\*\* (.*)$/;
const FRAME = /^ ?(\S+) in (\S+) \[Line (\d+)\] \((?:In|Not in) app\)$/;
const SUSPECT = /<-- SUSPECT LINE$/;
const MAX_FRAMES = 500;

/** Reads an issue that was copied from Sentry as Markdown: the root cause first, and the innermost frame first. */
export class SentryMarkdownReader {
  private trace: LoggedTraceback | undefined;
  private links = 0;

  constructor(private readonly onTraceback: (trace: LoggedTraceback) => void) {}

  /** Says whether the line was part of such a text. */
  read(text: string, at: Position): boolean {
    const type = text.startsWith("**") ? TYPE.exec(text.trimEnd())?.[1] : undefined;
    if (type !== undefined) {
      const cause = this.links++ < MAX_LINKS ? this.trace?.raised : undefined;
      const raised: LoggedException = { type, message: "", frames: [], members: [], cause };
      this.trace = { raised, start: this.trace?.start ?? at, end: at };
      return true;
    }
    if (this.trace === undefined) return false;
    const { raised } = this.trace;
    const [, name, file, line] = FRAME.exec(text.trimEnd()) ?? [];
    if (file !== undefined && raised.frames.length < MAX_FRAMES)
      raised.frames.unshift({ file, line: Number(line), name });
    else if (raised.frames[0] && SUSPECT.test(text)) raised.frames[0].source = text.replace(SUSPECT, "").trim();
    else if (VALUE.test(text)) raised.message = text.replace(VALUE, "$1").slice(0, MAX_MESSAGE_CHARS);
    else if (/^##? [A-Z]\w+$/.test(text)) this.flush();
    // Other lines are source and variables, which must not be taken for log records.
    else return raised.frames.length > 0 && !text.includes("Traceback");
    if (this.trace) this.trace.end = at;
    return true;
  }

  flush(): void {
    // Any text may have a line in bold that says "Type".
    if (this.trace && (this.trace.raised.frames.length > 0 || this.trace.raised.cause)) this.onTraceback(this.trace);
    [this.trace, this.links] = [undefined, 0];
  }
}
