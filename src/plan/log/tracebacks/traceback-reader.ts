import { Assembler } from "./assembler.js";
import { CPythonReader } from "./cpython.js";
import { FaulthandlerReader } from "./faulthandler.js";
import type { Position, Trace } from "./raised.js";
import { RichReader } from "./rich.js";

/** Finds tracebacks of every text format among one writer's lines. */
export class TracebackReader {
  private readonly assembler: Assembler;
  private readonly faulthandler: FaulthandlerReader;
  private readonly formats: readonly { read(text: string, at: Position): boolean }[];

  constructor(onTrace: (trace: Trace) => void) {
    this.assembler = new Assembler(onTrace);
    this.faulthandler = new FaulthandlerReader(onTrace);
    this.formats = [this.faulthandler, new RichReader(this.assembler), new CPythonReader(this.assembler)];
  }

  /** Says whether the line was part of a traceback. */
  read(text: string, at: Position): boolean {
    for (const format of this.formats) if (format.read(text, at)) return true;
    this.assembler.pass(at, text);
    return false;
  }

  flush(): void {
    this.assembler.flush();
    this.faulthandler.flush();
  }
}
