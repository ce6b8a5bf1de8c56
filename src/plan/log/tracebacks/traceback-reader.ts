import { TracebackAssembler } from "./assembler.js";
import { CPythonReader } from "./cpython.js";
import { FaulthandlerReader } from "./faulthandler.js";
import { resemblesFrame } from "./frame-line.js";
import { type LoggedTraceback, type Position, UNREAD_FRAME } from "./logged-exception.js";
import { RichReader } from "./rich.js";
import { SentryMarkdownReader } from "./sentry-markdown.js";
import { SentryTextReader } from "./sentry-text.js";

/** Finds tracebacks of every text format among one process's lines. */
export class TracebackReader {
  private readonly assembler: TracebackAssembler;
  private readonly faulthandler: FaulthandlerReader;
  private readonly sentryText: SentryTextReader;
  private readonly sentryMarkdown: SentryMarkdownReader;
  private readonly cpython: CPythonReader;
  private readonly formats: readonly { read(text: string, at: Position): boolean }[];

  constructor(onTraceback: (trace: LoggedTraceback) => void) {
    this.assembler = new TracebackAssembler(onTraceback);
    this.faulthandler = new FaulthandlerReader(onTraceback);
    this.sentryText = new SentryTextReader((trace) => {
      this.assembler.forgetLoneException();
      onTraceback(trace);
    });
    this.sentryMarkdown = new SentryMarkdownReader(onTraceback);
    this.cpython = new CPythonReader(this.assembler);
    this.formats = [this.faulthandler, new RichReader(this.assembler), this.cpython];
  }

  /** Says whether the line was part of a traceback. */
  read(text: string, at: Position): boolean {
    const { assembler } = this;
    if (!assembler.isOpen && (this.sentryMarkdown.read(text, at) || this.sentryText.read(text, at))) return true;
    for (const format of this.formats) if (format.read(text, at)) return true;
    if (!this.cpython.isInPrintedStack && resemblesFrame(text.slice(0, 4000), assembler.isOpen))
      assembler.frame({ ...at }, 0, UNREAD_FRAME);
    // The other rows of a rich box that could not be read are no records, so the box stays next to its request's lines.
    else if (assembler.endsUnread && /[│╭╰]/.test(text)) return true;
    else assembler.skipLine(at, text);
    return false;
  }

  flush(): void {
    this.sentryMarkdown.flush();
    this.sentryText.flush();
    this.assembler.finish();
    this.faulthandler.flush();
  }
}
