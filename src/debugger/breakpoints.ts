import type { AgentEvent, BreakpointReport, Stopped } from "../agent/protocol.js";
import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { withDeadline } from "../waiting.js";
import { type Debuggee, nameOf } from "../workers/debuggee.js";
import { type BreakpointOptions, SessionBreakpoint, type Trigger } from "./breakpoint.js";
import type { Output } from "./output.js";
import type { Breakpoint } from "./shapes.js";

export const MAX_BREAKPOINTS = 200;
/** How long a listing waits for the workers' latest counts. */
const COUNT_S = 1;

/** A session's one set of breakpoints, kept the same in all of its workers. */
export class Breakpoints {
  private readonly entries = new Map<string, SessionBreakpoint>();
  /** The last update of each worker. The next waits for it, so that an older set never overtakes a newer. */
  private readonly updates = new Map<Debuggee, Promise<unknown>>();
  private lastId = 0;

  constructor(
    private readonly note: (text: string) => void,
    private readonly output: Output,
    private readonly onChange: () => void,
  ) {}

  list(): Breakpoint[] {
    return [...this.entries.values()].map((entry) => entry.describe()).filter(isSet);
  }

  /** The list, with the hits that workers have counted and not yet reported. */
  async recount(signal: AbortSignal): Promise<Breakpoint[]> {
    const late = () => new Error("A worker did not report its hits in time.");
    await withDeadline(COUNT_S, late, signal, (limited) => this.reports(limited));
    return this.list();
  }

  /**
   * Returns once the breakpoints have followed every patch made so far. An agent reports a patch before it answers a
   * later call, so one round trip is enough to learn of them all.
   */
  async followPatch(signal: AbortSignal): Promise<void> {
    await this.recount(signal);
    await Promise.all(this.updates.values());
  }

  /** Gives a worker the set, now and whenever it changes. */
  async join(debuggee: Debuggee): Promise<void> {
    debuggee.backend.on("event", (event) => void this.receive(debuggee, event));
    debuggee.backend.once("close", () => {
      this.updates.delete(debuggee);
      for (const { count } of this.entries.values()) count.leave(debuggee);
    });
    await this.update(debuggee);
    for (const entry of this.entries.values()) this.noteRefusal(entry, debuggee);
    this.onChange();
  }

  /** Once this returns, the next request that gets there stops. It replaces one that was there, unless an editor owns either. */
  async add(trigger: Trigger, options: BreakpointOptions = {}): Promise<Breakpoint> {
    if (this.entries.size >= MAX_BREAKPOINTS) {
      throw new PodbreakError("LIMIT_EXCEEDED", `A session holds at most ${MAX_BREAKPOINTS} breakpoints.`, {
        hint: "Remove some.",
      });
    }
    const debuggees = [...this.updates.keys()];
    const entry = new SessionBreakpoint(++this.lastId, trigger, options);
    const { shown } = entry;
    this.entries.set(shown.id, entry);
    await this.updateAll();

    if (!isSet(shown)) {
      await this.remove(({ id }) => id === shown.id);
      throw debuggees.map((debuggee) => entry.refusalBy(debuggee)).find(Boolean) ?? noWorker();
    }
    for (const debuggee of debuggees) this.noteRefusal(entry, debuggee);
    if (shown.line !== entry.asked.line && !("function" in trigger)) {
      this.note(`The breakpoint asked for on line ${entry.asked.line} is bound to line ${shown.line}.`);
    }
    const spot = ({ owner, file, line, exception }: Breakpoint) => JSON.stringify([owner, file, line, exception]);
    await this.remove((old) => !old.owner && isSet(old) && old.dap_id < shown.dap_id && spot(old) === spot(shown));
    return entry.describe();
  }

  /** A disabled breakpoint keeps its number and its hits. */
  async setEnabled(id: string, isEnabled: boolean): Promise<void> {
    const entry = this.entries.get(id);
    if (!entry) return;
    entry.shown.disabled = isEnabled ? undefined : true;
    await this.updateAll();
  }

  /** Returns those that were removed. */
  async remove(matches: (breakpoint: Breakpoint, asked: SessionBreakpoint["asked"]) => boolean): Promise<Breakpoint[]> {
    const removed = [...this.entries.values()].filter((entry) => matches(entry.describe(), entry.asked));
    for (const { shown } of removed) this.entries.delete(shown.id);
    if (removed.length > 0) await this.updateAll();
    this.onChange();
    return removed.map((entry) => entry.describe());
  }

  /** Counts hits, and says whether any is to be acted on. A breakpoint may have been removed while its hit was on the way. */
  async isDue(debuggee: Debuggee, { breakpoints, hits }: Stopped): Promise<boolean> {
    const verdicts = breakpoints.map((id) => this.entries.get(id)?.count.isDue(debuggee, hits?.[id]));
    return (await Promise.all(verdicts)).includes(true);
  }

  resetHits(): void {
    for (const { count } of this.entries.values()) count.reset();
  }

  /** Why each breakpoint is not being hit. */
  async whyNotHit(signal: AbortSignal): Promise<string[]> {
    if (this.entries.size === 0) return ["No breakpoint is set."];
    const reports = await this.reports(signal);
    return [...this.entries.values()].map((entry) =>
      entry.whyNotHit(reports.filter(({ id }) => id === entry.shown.id)),
    );
  }

  private async reports(signal: AbortSignal): Promise<BreakpointReport[]> {
    const ask = ({ backend }: Debuggee) => backend.call("breakpoint_reports", {}, signal).catch(() => []);
    return (await Promise.all([...this.updates.keys()].map(ask))).flat();
  }

  private async receive(debuggee: Debuggee, event: AgentEvent): Promise<void> {
    if (event.event === "patched") return this.placeAgain(debuggee);
    const entry = "breakpoint" in event && this.entries.get(event.breakpoint);
    if (!entry) return;
    const { shown, count } = entry;
    if (event.event === "logged" && (await count.isDue(debuggee, event.hit))) {
      this.output.add({ stream: "logpoint", text: event.text, instance: debuggee.instance, pid: debuggee.pid });
    } else if (event.event === "counted") {
      count.passed(debuggee, event.hits);
      if (event.errors > 0) this.countErrors(shown, event);
      if (event.dropped === 0) return;
      shown.dropped = (shown.dropped ?? 0) + event.dropped;
      this.note(`Logpoint ${shown.id} is dropping lines to spare the service. The list of breakpoints counts them.`);
    } else if (event.event === "switched_off" && !shown.switched_off) {
      Object.assign(shown, { verified: false, switched_off: event.reason });
      this.note(`Breakpoint ${shown.id} is switched off: in ${nameOf(debuggee)}, ${event.reason}.`);
      await this.updateAll();
    }
  }

  /** A patch has changed which lines run. */
  private async placeAgain(debuggee: Debuggee): Promise<void> {
    const forget = () => this.entries.forEach((entry) => void entry.forgetPlace(debuggee));
    this.updates.set(debuggee, Promise.resolve(this.updates.get(debuggee)).then(forget));
    await this.update(debuggee).catch(() => {});
    for (const entry of this.entries.values()) this.noteRefusal(entry, debuggee);
  }

  private countErrors(shown: Breakpoint, { errors, error }: { errors: number; error: string }): void {
    if (!shown.condition_errors)
      this.note(`The condition of breakpoint ${shown.id} raised ${error}. A pass on which it raises does not stop.`);
    shown.condition_errors = (shown.condition_errors ?? 0) + errors;
    shown.condition_error = error;
  }

  private async updateAll(): Promise<void> {
    const update = (debuggee: Debuggee) =>
      this.update(debuggee).catch(({ message }) => {
        if (debuggee.backend.isOpen) this.note(`The breakpoints of ${nameOf(debuggee)} may be out of date: ${message}`);
      });
    await Promise.all([...this.updates.keys()].map(update));
  }

  private update(debuggee: Debuggee): Promise<void> {
    const done = (this.updates.get(debuggee) ?? Promise.resolve()).then(() => this.send(debuggee));
    if (debuggee.backend.isOpen) this.updates.set(debuggee, Promise.allSettled([done]));
    return done;
  }

  private async send(debuggee: Debuggee): Promise<void> {
    const requests = await Promise.all([...this.entries.values()].map((entry) => entry.requestFor(debuggee)));
    const answers = await debuggee.backend.call("set_breakpoints", {
      breakpoints: requests.flatMap((each) => each ?? []),
    });
    for (const answer of answers) await this.entries.get(answer.id)?.bind(debuggee, answer, this.note);
  }

  private noteRefusal(entry: SessionBreakpoint, debuggee: Debuggee): void {
    const refusal = entry.refusalBy(debuggee);
    if (refusal) this.note(`Breakpoint ${entry.shown.id} is not set in ${nameOf(debuggee)}: ${refusal.message}`);
  }
}

function isSet({ verified, switched_off }: Breakpoint): boolean {
  return verified || switched_off !== undefined;
}

function noWorker(): PodbreakError {
  return new PodbreakError("TARGET_NOT_RUNNING", "The session has no worker to take the breakpoint.", {
    hint: `It attaches to each worker that appears. Try again shortly. If a launched program has exited, pass breakpoints to ${mention.operation("restart")}.`,
    retryable: true,
  });
}
