import type { LoggedException, LoggedTraceback, Position } from "./logged-exception.js";

// These words are faulthandler's alone, so any prefix may stand before them.
const TITLE = /(?:^|\s)(?:Fatal Python error: (.*)|Timeout \((\d+:[\d:.]+)\)!)$/;
const THREAD = /(?:^|\s)(Current thread|Thread|Stack)\b.*\(most recent call first\):$/;
const FRAME = /File "([^"]+)", line (\d+) in (.+)$/;
const MAY_START = /Fatal Python|Timeout \(|call first\)/;
const MAX_THREADS = 200;

/** Reads faulthandler's dumps: a stack for each thread, the innermost frame first. */
export class FaulthandlerReader {
  private dump: LoggedTraceback | undefined;
  private thread: LoggedException | undefined;

  constructor(private readonly onTraceback: (trace: LoggedTraceback) => void) {}

  /** Says whether the line was part of a dump. */
  read(line: string, at: Position): boolean {
    if (this.dump === undefined && !MAY_START.test(line)) return false;
    const text = line.slice(0, 2000).trim();
    const [title, error, duration] = TITLE.exec(text) ?? [];
    if (title !== undefined) {
      this.flush();
      this.begin(at, error === undefined ? "Timeout" : "Fatal Python error", (error ?? duration ?? "").slice(0, 200));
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
