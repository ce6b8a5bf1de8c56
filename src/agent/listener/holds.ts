import * as z from "zod";
import { PodbreakError } from "../../errors.js";
import type { Resumption } from "../protocol.js";
import type { DebugpyClient } from "./client.js";

const STEPS = { over: "next", in: "stepIn", out: "stepOut" } as const;

/** One stop of one thread. */
export interface Hold {
  readonly number: number;
  readonly thread: number;
  /** When the thread was first held. Steps do not start this again. */
  readonly since: number;
  readonly wasStepped: boolean;
  /** debugpy's ids for its frames, once they are known. */
  frames: number[];
  deadline?: NodeJS.Timeout;
}

/**
 * Which threads of a process are held or being stepped. debugpy's adapter turns every `continue` into one for all
 * threads, so while others must stay as they are, a thread is let go by stepping it out of each frame in turn.
 */
export class Holds {
  private readonly held = new Map<number, Hold>();
  /** The threads whose next stop is wanted, with the time since which they have been held. */
  private readonly stepping = new Map<number, number | undefined>();
  private lastNumber = 0;

  constructor(private readonly client: DebugpyClient) {}

  has(thread: number): boolean {
    return this.held.has(thread);
  }

  isCurrent(hold: Hold): boolean {
    return this.held.get(hold.thread) === hold;
  }

  add(thread: number): Hold {
    const since = this.stepping.get(thread) ?? performance.now();
    const hold = { number: ++this.lastNumber, thread, since, wasStepped: this.stepping.delete(thread), frames: [] };
    this.forget(thread);
    this.held.set(thread, hold);
    return hold;
  }

  require(number: number): Hold {
    const hold = [...this.held.values()].find((each) => each.number === number);
    if (hold) return hold;
    throw new PodbreakError("NOT_STOPPED", "That thread has resumed.", { hint: "Wait for the next stop." });
  }

  /** For a thread that runs again without our asking. */
  forget(thread: number): Hold | undefined {
    const hold = this.held.get(thread);
    clearTimeout(hold?.deadline);
    this.held.delete(thread);
    return hold;
  }

  async resume(hold: Hold, how: Exclude<Resumption, "ignore">): Promise<void> {
    if (!this.isCurrent(hold)) return;
    this.forget(hold.thread);
    if (how !== "continue") this.stepping.set(hold.thread, hold.since);
    const command = how !== "continue" ? STEPS[how] : this.isIdle ? "continue" : "stepOut";
    await this.client.ask(command, { threadId: hold.thread }, z.unknown());
  }

  /** debugpy pauses every thread. The others are let go as they report. */
  async pause(thread: number): Promise<void> {
    this.stepping.set(thread, undefined);
    await this.client.ask("pause", { threadId: thread }, z.unknown());
  }

  /** Gives up on a thread's step or pause, and says whether it had one. */
  cancel(thread: number): boolean {
    if (!this.stepping.delete(thread)) return false;
    // This also clears the steps that debugpy still has pending.
    if (this.isIdle) this.client.request("continue", { threadId: thread }).catch(() => {});
    return true;
  }

  clear(): void {
    for (const thread of [...this.held.keys()]) this.forget(thread);
  }

  private get isIdle(): boolean {
    return this.held.size === 0 && this.stepping.size === 0;
  }
}
