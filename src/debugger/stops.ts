import type { AgentEvent, Stopped } from "../agent/protocol.js";
import { messageOf, PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { Changes } from "../waiting.js";
import { type Debuggee, nameOf } from "../workers/debuggee.js";
import { Counter, HeldThread, type Step, type StepOptions } from "./held-thread.js";
import type { Notes } from "./notes.js";
import { CAUSES } from "./pause-limit.js";
import type { Stop } from "./shapes.js";
import { ThreadIds } from "./thread-ids.js";

export const MAX_HELD = 8;
const KEPT_CAPTURES = 8;
const INTERRUPTIONS = {
  raised: "a signal handler raised an exception in it",
  shutdown: "the service is shutting down",
};

/** The queue of a session's stopped threads. */
export class Stops {
  readonly ids = new ThreadIds();
  readonly changes = new Changes();
  /** Hits that ran on because too many threads were held, or because a liveness probe had to recover. */
  skipped = 0;
  /** Oldest first. A thread that is being stepped or paused keeps its place, with no stop in it. */
  private readonly queue = new Map<number, HeldThread | undefined>();
  /** Stops whose hits are still being counted. */
  private readonly arriving = new Set<HeldThread>();
  /** Threads whose step or pause was called off. Its stop may have been on its way, and must not hold the thread. */
  private readonly calledOff = new Set<number>();
  /** The latest stops that ended by their deadline. */
  private expired: HeldThread[] = [];
  private readonly reported = new WeakSet<HeldThread>();
  private readonly draining = new WeakSet<Debuggee>();
  private readonly counter = new Counter();

  constructor(
    private readonly isDue: (debuggee: Debuggee, stop: Stopped) => Promise<boolean>,
    private readonly notes: Notes,
    /** Of a program that podbreak started, once it has exited. */
    private readonly exitCode: () => number | undefined,
  ) {}

  get held(): HeldThread[] {
    return [...this.queue.values()].flatMap((held) => (held?.capture ? [held] : []));
  }

  /** The expired stops whose captures can still be read. */
  get kept(): HeldThread[] {
    return this.expired.filter(({ capture }) => capture);
  }

  watch(debuggee: Debuggee): void {
    debuggee.backend.on("event", (event) => this.receive(debuggee, event));
    debuggee.backend.once("close", () => {
      // A released thread can end its process before the event that reports its release is written.
      if (this.draining.has(debuggee)) {
        for (const held of this.held) if (held.debuggee === debuggee) this.expire(held, INTERRUPTIONS.shutdown);
      }
      for (const id of this.ids.forget(debuggee)) {
        if (this.queue.delete(id) && !debuggee.isLaunched)
          this.notes.announce(`Thread ${id} is no longer stopped: ${nameOf(debuggee)} has left the session.`);
      }
      this.changes.changed();
    });
  }

  /** The oldest stop; else one that expired before anyone had seen it. */
  next(): Stop | undefined {
    const held = this.held[0] ?? this.kept.find((each) => !this.reported.has(each));
    if (held) this.reported.add(held);
    return held?.toStop();
  }

  /** Where a step or a pause of the thread ended: null if it never will, undefined while it is under way. */
  outcome(id: number): Stop | null | undefined {
    const held = this.queue.get(id);
    if (held?.capture) this.reported.add(held);
    return this.queue.has(id) ? held?.toStop() : null;
  }

  /** The thread's stop, or the oldest. */
  require(id: number | undefined): HeldThread {
    const held = id === undefined ? this.held[0] : this.held.find((each) => each.id === id);
    if (held) return held;
    if (this.exitCode() !== undefined)
      throw new PodbreakError("NOT_STOPPED", `No thread is stopped. The program exited with code ${this.exitCode()}.`, {
        hint: `Set a breakpoint before that. ${mention.operation("restart")} runs it again.`,
      });
    const last = this.kept.findLast((each) => id === undefined || each.id === id);
    const earlier = last ? ` Thread ${last.id} was resumed because ${last.resumed}.` : "";
    throw new PodbreakError(
      "NOT_STOPPED",
      `${id === undefined ? "No thread is" : `Thread ${id} is not`} stopped.${earlier}`,
      {
        hint: `Use ${mention.operation("wait_for_stop")} to wait for a stop. ${mention.operation("pause")} stops a running thread.`,
      },
    );
  }

  async resume(held: HeldThread, how: Step | "continue", options?: StepOptions): Promise<void> {
    if (how === "continue") this.queue.delete(held.id);
    else this.queue.set(held.id, undefined);
    this.expired = this.expired.filter((each) => !this.reported.has(each));
    try {
      await held.resume(how, options);
    } catch (error) {
      this.stopExpecting(held.id);
      throw error;
    } finally {
      this.changes.changed();
    }
  }

  /** Asks a thread to pause, or the agent to choose one, and keeps a place for it. Gives the thread's id. */
  async pause(debuggee: Debuggee, native: number | null, signal: AbortSignal): Promise<number> {
    if (native === null) this.calledOff.clear();
    else this.calledOff.delete(this.ids.of(debuggee, native));
    const id = this.ids.of(debuggee, await debuggee.backend.call("pause", { thread: native }, signal));
    if (!this.queue.has(id)) this.queue.set(id, undefined);
    return id;
  }

  /** Lets the thread, or the oldest, run on: from its stop, or from a step or a pause that is under way. */
  async letGo(threadId: number | undefined): Promise<void> {
    const id = threadId ?? this.held[0]?.id ?? this.expected[0];
    if (id === undefined || !this.expected.includes(id))
      return this.resume((id !== undefined && this.queue.get(id)) || this.require(id), "continue");
    const { debuggee, native } = this.ids.find(id);
    this.calledOff.add(id);
    this.stopExpecting(id);
    await debuggee.backend.call("cancel_step", { thread: native });
  }

  /** The threads that are being stepped or paused. */
  get expected(): number[] {
    return [...this.queue].flatMap(([id, held]) => (held ? [] : [id]));
  }

  private stopExpecting(id: number): void {
    if (!this.queue.get(id)) this.queue.delete(id);
    this.changes.changed();
  }

  private receive(debuggee: Debuggee, event: AgentEvent): void {
    if (event.event === "stopped") {
      void this.admit(debuggee, event);
    } else if (event.event === "expired") {
      const held = [...this.queue.values(), ...this.arriving].find(
        (each) => each?.debuggee === debuggee && each.event.stop === event.stop,
      );
      if (held) this.expire(held, event.why === "expired" ? CAUSES[held.event.cause] : INTERRUPTIONS[event.why]);
    } else if (event.event === "draining") {
      this.draining.add(debuggee);
      for (const id of this.expected) if (this.ids.find(id).debuggee === debuggee) this.stopExpecting(id);
      this.notes.announce(`No thread of ${nameOf(debuggee)} is held any more: it has been told to shut down.`);
    } else if (event.event === "ran_on") {
      const id = this.ids.of(debuggee, event.thread);
      if (event.why === "liveness") this.skip("Hits run on until the liveness probe has had time to pass again.");
      else this.notes.announce(`Thread ${id} stepped out of the application's code, and runs on.`);
      this.stopExpecting(id);
    }
  }

  private async admit(debuggee: Debuggee, event: Stopped): Promise<void> {
    const held = new HeldThread(this.ids.of(debuggee, event.thread), debuggee, event, this.counter, this.notes.add);
    this.arriving.add(held);
    const isDue = await this.isDue(debuggee, event);
    this.arriving.delete(held);
    if (!debuggee.backend.isOpen) return;
    const isCalledOff = this.calledOff.delete(held.id) && event.reason !== "exception";
    if (isCalledOff && !isDue) return held.resume("continue").catch(() => {});
    const isWanted = isDue || event.stepped;
    const hasRoom = event.stepped || this.queue.has(held.id) || this.queue.size < MAX_HELD;
    if (isWanted && !hasRoom) this.skip(`At most ${MAX_HELD} threads are held at once; further hits run on.`);
    if (!isWanted || !hasRoom) return held.resume("ignore").catch(() => {});

    this.queue.set(held.id, held);
    if (held.resumed) this.expire(held, held.resumed);
    else if (event.blocks_worker && !debuggee.isLaunched)
      this.notes.add(`While thread ${held.id} is stopped, ${nameOf(debuggee)} serves no other request.`);
    if (event.overridden)
      this.notes.add(
        `${mention.setting("max_pause_s")} overrides a shorter limit: by then, ${CAUSES[event.overridden]}.`,
      );
    try {
      await held.translate();
    } catch (error) {
      this.notes.announce(`Thread ${held.id} was resumed, since its stop could not be read: ${messageOf(error)}`);
      await this.resume(held, "continue").catch(() => {});
    }
    this.changes.changed();
  }

  private expire(held: HeldThread, reason: string): void {
    held.resumed = reason;
    if (this.arriving.has(held)) return;
    this.queue.delete(held.id);
    this.expired = [...this.expired, held].slice(-KEPT_CAPTURES);
    this.notes.announce(`Thread ${held.id} was resumed because ${held.resumed}. Its capture can still be read.`);
    this.changes.changed();
  }

  private skip(reason: string): void {
    this.skipped++;
    this.notes.add(reason);
  }
}
