import { hasCode, PodbreakError, toPodbreakError } from "../errors.js";
import { Bindings, BreakpointReports } from "../inject/protocol.js";
import { driftNote } from "./captures.js";
import { type Location, resolveLocation } from "./location.js";
import { type Member, nameOf } from "./member.js";
import type { Breakpoint } from "./shapes.js";
import { explainLine } from "./silence.js";

export const MAX_BREAKPOINTS = 200;

interface Entry {
  shown: Breakpoint;
  /** As the user named it, which may be a container path. */
  asked: { file: string; line: number };
  drifted: boolean;
  /** Where it is in each worker, or why it is not. Replicas differ during a rollout. */
  placements: WeakMap<Member, { file: string; line: number } | PodbreakError>;
}

/** A session's one set of breakpoints, kept the same in all of its workers. */
export class Breakpoints {
  private readonly entries = new Map<string, Entry>();
  /** The last update of each worker. The next waits for it, so that an older set never overtakes a newer. */
  private readonly updates = new Map<Member, Promise<unknown>>();
  private lastId = 0;

  constructor(private readonly note: (text: string) => void) {}

  list(): Breakpoint[] {
    return [...this.entries.values()].map(({ shown }) => ({ ...shown }));
  }

  /** Gives a worker the set, now and whenever it changes. */
  async join(member: Member): Promise<void> {
    member.agent.once("close", () => this.updates.delete(member));
    await this.update(member);
    for (const entry of this.entries.values()) this.noteRefusal(entry, member);
  }

  /** Once this returns, the next request that passes the line stops there. It replaces one that was on that line. */
  async add(location: Location, condition: string | undefined): Promise<Breakpoint> {
    const members = [...this.updates.keys()];
    const [first] = members;
    if (!first) {
      throw new PodbreakError("TARGET_NOT_RUNNING", "The session has no worker at the moment.", {
        hint: "It attaches to each worker that appears. Try again shortly.",
        retryable: true,
      });
    }
    if (this.entries.size >= MAX_BREAKPOINTS) {
      throw new PodbreakError("LIMIT_EXCEEDED", `A session holds at most ${MAX_BREAKPOINTS} breakpoints.`, {
        hint: "Remove some.",
      });
    }
    const { file, line } = await resolveLocation(location, first.sources);
    const number = ++this.lastId;
    const shown = {
      id: String(number),
      file,
      line,
      condition: condition || null,
      verified: false,
      dap_id: number,
      hits: 0,
    };
    const entry: Entry = { shown, asked: { file, line }, drifted: false, placements: new WeakMap() };
    this.entries.set(shown.id, entry);
    await this.updateAll();

    if (!shown.verified) {
      await this.remove(({ id }) => id === shown.id);
      const refusal = members
        .map((member) => entry.placements.get(member))
        .find((each) => each instanceof PodbreakError);
      throw (
        refusal ??
        new PodbreakError("TARGET_NOT_RUNNING", "No worker took the breakpoint.", {
          hint: "Try again.",
          retryable: true,
        })
      );
    }
    for (const member of members) this.noteRefusal(entry, member);
    if (shown.line !== line) this.note(`The breakpoint asked for on line ${line} is bound to line ${shown.line}.`);
    await this.remove((old) => old.dap_id < number && old.file === shown.file && old.line === shown.line);
    return { ...shown };
  }

  /** Returns those that were removed. */
  async remove(matches: (breakpoint: Breakpoint, asked: Entry["asked"]) => boolean): Promise<Breakpoint[]> {
    const removed = [...this.entries.values()]
      .filter(({ shown, asked }) => matches(shown, asked))
      .map(({ shown }) => shown);
    for (const { id } of removed) this.entries.delete(id);
    if (removed.length > 0) await this.updateAll();
    return removed;
  }

  /** Counts a hit, and says whether it should stop: a breakpoint may have been removed while its hit was on the way. */
  recordHit(ids: readonly string[]): boolean {
    const hit = ids.flatMap((id) => this.entries.get(id) ?? []);
    for (const { shown } of hit) shown.hits++;
    return hit.length > 0;
  }

  /** Why each breakpoint is not being hit. */
  async explainSilence(signal: AbortSignal): Promise<string[]> {
    if (this.entries.size === 0) return ["No breakpoint is set."];
    const answers = [...this.updates.keys()].map(({ agent }) =>
      agent.call("report", {}, BreakpointReports, signal).catch(() => []),
    );
    const reports = (await Promise.all(answers)).flat();
    return [...this.entries.values()].map(({ shown, drifted }) =>
      explainLine(
        `${shown.file}:${shown.line}`,
        reports.filter(({ id }) => id === shown.id),
        drifted,
      ),
    );
  }

  private async updateAll(): Promise<void> {
    await Promise.all(
      [...this.updates.keys()].map((member) =>
        this.update(member).catch((error) => {
          if (member.agent.isOpen)
            this.note(`The breakpoints of ${nameOf(member)} may be out of date: ${error.message}`);
        }),
      ),
    );
  }

  private update(member: Member): Promise<void> {
    const done = (this.updates.get(member) ?? Promise.resolve()).then(() => this.send(member));
    if (member.agent.isOpen)
      this.updates.set(
        member,
        done.catch(() => {}),
      );
    return done;
  }

  private async send(member: Member): Promise<void> {
    const entries = [...this.entries.values()];
    const fresh = entries.filter(({ placements }) => !placements.has(member));
    await Promise.all(fresh.map((entry) => this.place(entry, member)));
    const breakpoints = entries.flatMap(({ shown, placements }) => {
      const place = placements.get(member);
      return place && !(place instanceof PodbreakError) ? [{ id: shown.id, ...place, condition: shown.condition }] : [];
    });
    for (const { id, line, error } of await member.agent.call("breakpoints", { breakpoints }, Bindings)) {
      const entry = fresh.find(({ shown }) => shown.id === id);
      const file = breakpoints.find((each) => each.id === id)?.file;
      if (entry && error) entry.placements.set(member, error);
      if (entry && file && line) {
        const bound = await member.sources.toLocal(file, line);
        Object.assign(entry.shown, { file: bound.file, line: bound.line, verified: true });
        if (entry.drifted) this.note(driftNote(bound.file, file));
      }
    }
  }

  private async place(entry: Entry, member: Member): Promise<void> {
    try {
      const { file, line, drifted } = await member.sources.toRemote(entry.asked.file, entry.asked.line);
      entry.drifted ||= drifted;
      entry.placements.set(member, { file, line });
    } catch (error) {
      entry.placements.set(member, toPodbreakError(error));
    }
  }

  private noteRefusal({ shown, placements }: Entry, member: Member): void {
    const refusal = placements.get(member);
    if (hasCode(refusal, "SOURCE_DRIFT", "SOURCE_NOT_MAPPED", "INVALID_ARGUMENT")) {
      this.note(`Breakpoint ${shown.id} is not set in ${nameOf(member)}: ${refusal.message}`);
    }
  }
}
