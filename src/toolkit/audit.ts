import { appendFileSync, closeSync, openSync } from "node:fs";
import { messageOf, PodbreakError } from "../errors.js";
import { escapedJson } from "../escaping.js";
import type { Effect } from "./policy/effects.js";

export interface AuditEntry {
  /** When the call came. */
  time: string;
  client?: string;
  tool: string;
  effect?: Effect;
  arguments: unknown;
  approved?: boolean;
  /** `ok`, or the error's code. */
  outcome: string;
  duration_ms: number;
}

/** One JSON line for each call. The file is opened for each line, so it can be rotated. */
export class AuditLog {
  constructor(private readonly file: string) {
    this.requireWritable();
  }

  /** No call runs that could not be recorded. */
  requireWritable(): void {
    try {
      closeSync(openSync(this.file, "a", 0o600));
    } catch (cause) {
      throw this.failure(cause);
    }
  }

  /** The caller masks the entry. */
  write(entry: AuditEntry): void {
    try {
      appendFileSync(this.file, `${escapedJson(entry)}\n`, { mode: 0o600 });
    } catch (cause) {
      throw this.failure(cause);
    }
  }

  private failure(cause: unknown): PodbreakError {
    return new PodbreakError("FORBIDDEN", `The audit log cannot be written: ${messageOf(cause)}.`, {
      hint: "Check the path given as --audit-log, and the space on its disk.",
      cause,
    });
  }
}
