import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { unlessAborted, withDeadline } from "../waiting.js";
import { newId } from "./kept.js";

export const MAX_BACKGROUND_PROBES = 16;

export interface Probe<Result> {
  readonly hasAny: boolean;
  start(signal: AbortSignal): Promise<void>;
  finish(signal: AbortSignal, enough?: AbortSignal): Promise<Result>;
  whyNothing(signal: AbortSignal): Promise<PodbreakError>;
}

interface Caller {
  readonly signal: AbortSignal;
  carry(notes: { take(): string[] }): void;
}

interface Entry {
  operation: string;
  probe: Probe<unknown>;
  result: Promise<unknown>;
  isOver: boolean;
  enough: AbortController;
  endsAt: number;
  notes: string[];
}

/** The probes that go on waiting after the call that armed them. */
export class BackgroundProbes {
  private readonly entries = new Map<string, Entry>();
  private readonly closing = new AbortController();

  /** Returns the probe's id once it is armed. `notes` is where the probe puts its notes. */
  async arm(operation: string, probe: Probe<unknown>, seconds: number, notes: string[], call: Caller): Promise<string> {
    this.requireRoom();
    await probe.start(call.signal);
    const enough = new AbortController();
    const result = probe.finish(this.closing.signal, enough.signal);
    const entry = { operation, probe, result, isOver: false, enough, endsAt: Date.now() + seconds * 1000, notes };
    void Promise.allSettled([result]).then(() => (entry.isOver = true));
    const id = newId();
    this.entries.set(id, entry);
    return id;
  }

  /** If nothing comes in time, the TIMEOUT says what was seen so far, and the probe stays armed. */
  async collect<Result>(operation: string, id: string, seconds: number, call: Caller): Promise<Result> {
    const entry = this.entries.get(id);
    if (entry?.operation !== operation) {
      throw new PodbreakError("INVALID_ARGUMENT", `No probe of ${operation} has the id ${id}.`, {
        hint: "A result is collected once, from the podbreak process that armed the probe.",
      });
    }
    call.carry({ take: () => entry.notes.splice(0) });
    const over = Promise.allSettled([entry.result]);
    await withDeadline(
      seconds,
      () => undefined,
      call.signal,
      (due) => unlessAborted(over, due),
    ).catch(() => {});
    call.signal.throwIfAborted();
    if (!entry.isOver && !entry.probe.hasAny) {
      const { message, details } = await entry.probe.whyNothing(call.signal);
      const left = Math.max(0, Math.round((entry.endsAt - Date.now()) / 1000));
      throw new PodbreakError("TIMEOUT", message, {
        hint: `It stays armed for ${left} s. Call again with the same ${mention.argument("probe_id")}.`,
        details: { ...details, probe_id: id },
      });
    }
    entry.enough.abort();
    this.entries.delete(id);
    // The operation's name was checked above, and it alone arms probes under that name.
    return entry.result as Promise<Result>;
  }

  async closeAll(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled([...this.entries.values()].map(({ result }) => result));
    this.entries.clear();
  }

  /** At the limit, the oldest result that nobody has collected is dropped. */
  private requireRoom(): void {
    const [oldest] = [...this.entries].find(([, { isOver }]) => isOver) ?? [];
    if (this.entries.size < MAX_BACKGROUND_PROBES || (oldest && this.entries.delete(oldest))) return;
    throw new PodbreakError("LIMIT_EXCEEDED", `${MAX_BACKGROUND_PROBES} probes are armed already.`, {
      hint: "Collect one, or wait until one ends.",
    });
  }
}
