import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import type { Debuggee } from "../workers/debuggee.js";

/** Small thread ids that are unique across a session's processes. */
export class ThreadIds {
  private readonly threads = new Map<number, { debuggee: Debuggee; native: number }>();
  private readonly byDebuggee = new Map<Debuggee, Map<number, number>>();
  private last = 0;

  of(debuggee: Debuggee, native: number): number {
    const known = this.byDebuggee.get(debuggee) ?? new Map<number, number>();
    const id = known.get(native) ?? ++this.last;
    this.byDebuggee.set(debuggee, known.set(native, id));
    this.threads.set(id, { debuggee, native });
    return id;
  }

  has(id: number): boolean {
    return this.threads.has(id);
  }

  find(id: number): { debuggee: Debuggee; native: number } {
    const thread = this.threads.get(id);
    if (thread) return thread;
    throw new PodbreakError("INVALID_ARGUMENT", `The session has no thread ${id}.`, {
      hint: `${mention.operation("threads")} lists them.`,
    });
  }

  /** Returns the ids that the debuggee had. */
  forget(debuggee: Debuggee): number[] {
    const ids = [...(this.byDebuggee.get(debuggee)?.values() ?? [])];
    for (const id of ids) this.threads.delete(id);
    this.byDebuggee.delete(debuggee);
    return ids;
  }
}
