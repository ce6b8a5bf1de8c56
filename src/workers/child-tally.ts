import { hasCode, toPodbreakError } from "../errors.js";
import { type Debuggee, nameOf } from "./debuggee.js";

/** In one instance, at one time. */
export const MAX_CHILDREN = 32;

/** Limits the attached child processes of one instance, and counts those of which nothing can be said. */
export class ChildTally {
  private readonly admitted = new Set<number>();
  private readonly notedCodes = new Set<string>();
  private ended = 0;
  private readonly missed = new Set<number>();

  constructor(
    private readonly instance: string,
    private readonly note: (text: string) => void,
    private readonly limit = MAX_CHILDREN,
  ) {}

  /** Why a line or an exception may have been reached unseen. */
  get blindSpots(): string[] {
    const counts = [
      [this.ended, "that have ended, so that what they saw is not known"],
      [this.missed.size, "that were not watched, or not from their start"],
    ] as const;
    return counts.flatMap(([count, which]) =>
      count > 0 ? `Child processes of ${this.instance} ${which}: ${count}.` : [],
    );
  }

  /** How many are attached, or are being attached. */
  get count(): number {
    return this.admitted.size;
  }

  /** If this is true, `attached` or `failed` must follow. */
  admit(pid: number): boolean {
    if (this.count >= this.limit && !this.admitted.has(pid)) {
      this.note(
        `At most ${MAX_CHILDREN} child processes of ${this.instance} are debugged at once; further ones run freely.`,
      );
      this.miss(pid);
      return false;
    }
    this.admitted.add(pid);
    return true;
  }

  attached({ backend, pid }: Debuggee): void {
    const end = () => {
      this.admitted.delete(pid);
      this.ended++;
    };
    if (backend.isOpen) backend.once("close", end);
    else end();
  }

  /** Each kind of failure is noted once, since a service may start any number of children. */
  failed(pid: number, cause: unknown): void {
    this.admitted.delete(pid);
    this.miss(pid);
    const { code, message, hint } = toPodbreakError(cause);
    if (hasCode(cause, "TARGET_NOT_RUNNING") || this.notedCodes.has(code)) return;
    this.notedCodes.add(code);
    this.note(`Left out child ${nameOf({ instance: this.instance, pid })}: ${message} ${hint}`.trim());
  }

  miss(pid: number): void {
    this.missed.add(pid);
  }
}
