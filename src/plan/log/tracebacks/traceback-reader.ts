import { TracebackAssembler } from "./assembler.js";
import { CPythonReader } from "./cpython.js";
import { FaulthandlerReader } from "./faulthandler.js";
import type { LoggedTraceback, Position } from "./logged-exception.js";
import { RichReader } from "./rich.js";

/** Finds tracebacks of every text format among one process's lines. */
export class TracebackReader {
  private readonly assembler: TracebackAssembler;
  private readonly faulthandler: FaulthandlerReader;
  private readonly formats: readonly { read(text: string, at: Position): boolean }[];

  constructor(onTraceback: (trace: LoggedTraceback) => void) {
    this.assembler = new TracebackAssembler(onTraceback);
    this.faulthandler = new FaulthandlerReader(onTraceback);
    this.formats = [this.faulthandler, new RichReader(this.assembler), new CPythonReader(this.assembler)];
  }

  /** Says whether the line was part of a traceback. */
  read(text: string, at: Position): boolean {
    for (const format of this.formats) if (format.read(text, at)) return true;
    this.assembler.skipLine(at, text);
    return false;
  }

  flush(): void {
    this.assembler.flush();
    this.faulthandler.flush();
  }
}
