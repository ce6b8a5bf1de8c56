import { hasCode, type PodbreakError } from "../errors.js";

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 4000;
/** Enough to outlast the 10 s for which an agent on a broken stream keeps its process. */
const TRIES = 8;

/** When to try again to get into something that is starting, or that an earlier agent has yet to leave. */
export class Retries {
  private readonly failures = new Map<string, { count: number; dueAt: number }>();

  isDue(key: string): boolean {
    return (this.failures.get(key)?.dueAt ?? 0) <= Date.now();
  }

  /** Whether there will be no further try. */
  isLast(key: string): boolean {
    return this.failures.get(key)?.dueAt === Infinity;
  }

  failed(key: string, error: PodbreakError): void {
    const count = (this.failures.get(key)?.count ?? 0) + 1;
    const isFinal = hasCode(error, "PTRACE_DENIED", "UNSUPPORTED_PYTHON", "NO_PYTHON", "LIMIT_EXCEEDED", "FORBIDDEN");
    // A stream that cannot be opened is tried for as long as its instance is listed.
    const givesUp = isFinal || (count >= TRIES && !hasCode(error, "RUNTIME_UNREACHABLE"));
    const delay = Math.min(FIRST_DELAY_MS * 2 ** (count - 1), LONGEST_DELAY_MS);
    this.failures.set(key, { count, dueAt: givesUp ? Infinity : Date.now() + delay });
  }

  succeeded(key: string): void {
    this.failures.delete(key);
  }
}
