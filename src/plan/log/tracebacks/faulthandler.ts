import type { LoggedException, LoggedTraceback, Position } from "./logged-exception.js";

const THREAD = /^(Current thread|Thread|Stack)\b.*\(most recent call first\):$/;
const FRAME = /^File "([^"]+)", line (\d+) in (.+)$/;
const MAX_THREADS = 200;

/** Reads faulthandler's dumps: a stack for each thread, the innermost frame first. */
export class FaulthandlerReader {
  private dump: LoggedTraceback | undefined;
  private thread: LoggedException | undefined;

  constructor(private readonly onTraceback: (trace: LoggedTraceback) => void) {}

  /** Says whether the line was part of a dump. */
  read(line: string, at: Position): boolean {
    const text = line.trimStart();
    if (this.dump === undefined && !"FTCS".includes(text[0] ?? " ")) return false;
    const title = /^(Fatal Python error|Timeout)(?:: (.*)| \(([\d:.]+)\)!)$/.exec(text);
    if (title?.[1] && (title[1] === "Timeout") === (title[3] !== undefined)) {
      this.flush();
      this.begin(at, title[1], (title[2] ?? title[3] ?? "").slice(0, 200));
      return true;
    }
    const kind = THREAD.exec(text)?.[1];
    if (kind !== undefined) {
      const { raised } = this.dump ?? this.begin(at, "Stack dump", "");
      this.thread = { type: raised.type, message: raised.message, frames: [], members: [] };
      // The current thread is the one that crashed.
      if (kind === "Current thread") raised.members.unshift(this.thread);
      else if (raised.members.length < MAX_THREADS) raised.members.push(this.thread);
      return true;
    }
    if (this.dump === undefined) return false;
    const [, file, number, name] = FRAME.exec(text) ?? [];
    if (file !== undefined && this.thread && this.thread.frames.length < 200) {
      this.thread.frames.unshift({ file, line: Number(number), name });
      this.dump.end = at;
      return true;
    }
    if (at.recordNumber - this.dump.end.recordNumber > 3 || text.includes("Traceback")) this.flush();
    return text === "";
  }

  flush(): void {
    if (this.dump) this.onTraceback(this.dump);
    this.dump = this.thread = undefined;
  }

  private begin(at: Position, type: string, message: string): LoggedTraceback {
    this.dump = { raised: { type, message, frames: [], members: [] }, start: at, end: at };
    return this.dump;
  }
}
