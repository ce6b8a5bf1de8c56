const MAX_PENDING = 50;
/** The same remark is not made again this soon. */
const REPEAT_MS = 60_000;

/** What a session has to tell its user, kept until the next result can carry it. */
export class Notes {
  /** Each listener is called with every note. The note stays pending all the same. */
  readonly listeners = new Set<(text: string) => void>();
  private pending: string[] = [];
  private readonly madeAt = new Map<string, number>();

  constructor(private readonly onAdded: () => void) {}

  get hasAny(): boolean {
    return this.pending.length > 0;
  }

  readonly add = (text: string): void => {
    const now = performance.now();
    for (const [old, time] of this.madeAt) if (now - time > REPEAT_MS) this.madeAt.delete(old);
    if (this.madeAt.has(text)) return;
    this.madeAt.set(text, now);
    this.pending = [...this.pending, text].slice(-MAX_PENDING);
    for (const listener of this.listeners) listener(text);
    this.onAdded();
  };

  /** Adds a note even if the same one was made a moment ago. */
  readonly announce = (text: string): void => {
    this.madeAt.delete(text);
    this.add(text);
  };

  take(): string[] {
    return this.pending.splice(0);
  }
}
