import { PodbreakError } from "../errors.js";
import { Bindings, BreakpointReports } from "../inject/protocol.js";
import { type BreakpointOptions, SessionBreakpoint, type Trigger } from "./breakpoint.js";
import { type Member, nameOf } from "./member.js";
import type { Breakpoint } from "./shapes.js";

export const MAX_BREAKPOINTS = 200;

/** A session's one set of breakpoints, kept the same in all of its workers. */
export class Breakpoints {
  private readonly entries = new Map<string, SessionBreakpoint>();
  /** The last update of each worker. The next waits for it, so that an older set never overtakes a newer. */
  private readonly updates = new Map<Member, Promise<unknown>>();
  private lastId = 0;

  constructor(
    private readonly note: (text: string) => void,
    private readonly onChange: () => void,
  ) {}

  list(): Breakpoint[] {
    return [...this.entries.values()].filter(({ shown }) => shown.verified).map(({ shown }) => ({ ...shown }));
  }

  /** Gives a worker the set, now and whenever it changes. */
  async join(member: Member): Promise<void> {
    member.agent.once("close", () => this.updates.delete(member));
    await this.update(member);
    for (const entry of this.entries.values()) this.noteRefusal(entry, member);
    this.onChange();
  }

  /** Once this returns, the next request that gets there stops. It replaces one that was there, unless an editor owns either. */
  async add(trigger: Trigger, options: BreakpointOptions = {}): Promise<Breakpoint> {
    if (this.entries.size >= MAX_BREAKPOINTS) {
      throw new PodbreakError("LIMIT_EXCEEDED", `A session holds at most ${MAX_BREAKPOINTS} breakpoints.`, {
        hint: "Remove some.",
      });
    }
    const members = [...this.updates.keys()];
    const entry = new SessionBreakpoint(++this.lastId, trigger, options);
    const { shown } = entry;
    this.entries.set(shown.id, entry);
    await this.updateAll();

    if (!shown.verified) {
      await this.remove(({ id }) => id === shown.id);
      throw members.map((member) => entry.refusalBy(member)).find(Boolean) ?? noWorker();
    }
    for (const member of members) this.noteRefusal(entry, member);
    if (shown.line !== entry.asked.line) {
      this.note(`The breakpoint asked for on line ${entry.asked.line} is bound to line ${shown.line}.`);
    }
    const spot = ({ owner, file, line, exception }: Breakpoint) => JSON.stringify([owner, file, line, exception]);
    await this.remove((old) => !old.owner && old.verified && old.dap_id < shown.dap_id && spot(old) === spot(shown));
    return { ...shown };
  }

  /** Returns those that were removed. */
  async remove(matches: (breakpoint: Breakpoint, asked: SessionBreakpoint["asked"]) => boolean): Promise<Breakpoint[]> {
    const removed = [...this.entries.values()].filter(({ shown, asked }) => matches(shown, asked));
    for (const { shown } of removed) this.entries.delete(shown.id);
    if (removed.length > 0) await this.updateAll();
    this.onChange();
    return removed.map(({ shown }) => shown);
  }

  /** Counts hits, and says whether any is to be acted on. A breakpoint may have been removed while its hit was on the way. */
  recordHit(ids: readonly string[]): boolean {
    return ids.map((id) => this.entries.get(id)?.hit()).includes(true);
  }

  resetHits(): void {
    for (const { shown } of this.entries.values()) shown.hits = 0;
  }

  /** Why each breakpoint is not being hit. */
  async explainSilence(signal: AbortSignal): Promise<string[]> {
    if (this.entries.size === 0) return ["No breakpoint is set."];
    const ask = ({ agent }: Member) => agent.call("report", {}, BreakpointReports, signal).catch(() => []);
    const reports = (await Promise.all([...this.updates.keys()].map(ask))).flat();
    return [...this.entries.values()].map((entry) =>
      entry.explainSilence(reports.filter(({ id }) => id === entry.shown.id)),
    );
  }

  private async updateAll(): Promise<void> {
    const update = (member: Member) =>
      this.update(member).catch(({ message }) => {
        if (member.agent.isOpen) this.note(`The breakpoints of ${nameOf(member)} may be out of date: ${message}`);
      });
    await Promise.all([...this.updates.keys()].map(update));
  }

  private update(member: Member): Promise<void> {
    const done = (this.updates.get(member) ?? Promise.resolve()).then(() => this.send(member));
    if (member.agent.isOpen) this.updates.set(member, Promise.allSettled([done]));
    return done;
  }

  private async send(member: Member): Promise<void> {
    const requests = await Promise.all([...this.entries.values()].map((entry) => entry.requestFor(member)));
    const answers = await member.agent.call("breakpoints", { breakpoints: requests.filter(Boolean) }, Bindings);
    for (const answer of answers) await this.entries.get(answer.id)?.bind(member, answer, this.note);
  }

  private noteRefusal(entry: SessionBreakpoint, member: Member): void {
    const refusal = entry.refusalBy(member);
    if (refusal) this.note(`Breakpoint ${entry.shown.id} is not set in ${nameOf(member)}: ${refusal.message}`);
  }
}

function noWorker(): PodbreakError {
  return new PodbreakError("TARGET_NOT_RUNNING", "The session has no worker to take the breakpoint.", {
    hint: "It attaches to each worker that appears. Try again shortly. If a launched program has exited, pass breakpoints to debugpy_restart.",
    retryable: true,
  });
}
