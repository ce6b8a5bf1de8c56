import type { HeldThread } from "../debugger/held-thread.js";
import type { Session } from "../debugger/session.js";
import type { OwnBreakpoints } from "./own-breakpoints.js";

/** After an editor has left, a stop that it caused may still arrive for this long. */
const LATE_STOPS_S = 5;

/** Knows which threads are held for one editor alone. */
export class OwnStops {
  /** The threads that the editor is pausing, or stepping from a stop that only it wanted; each with that stop. */
  private readonly underWay = new Map<number, HeldThread | undefined>();
  /** The stops at which those pauses and steps ended. */
  private readonly arrived = new WeakSet<HeldThread>();

  constructor(
    private readonly session: Session,
    private readonly breakpoints: OwnBreakpoints,
  ) {}

  stepping(from: HeldThread): void {
    if (this.isOnlyOwner(from)) this.underWay.set(from.id, from);
  }

  pausing(threadId: number): void {
    this.underWay.set(threadId, undefined);
  }

  private isOnlyOwner(held: HeldThread): boolean {
    this.settle();
    const { breakpoints: hit, stepped } = held.event;
    const isShared = this.session.breakpoints.list().some(({ id }) => hit.includes(id) && !this.breakpoints.hasHad(id));
    if (isShared) return false;
    return stepped ? this.arrived.has(held) : hit.some((id) => this.breakpoints.hasHad(id));
  }

  /** Resumes the threads that are held for this editor alone. The editor's breakpoints must be gone already. */
  async release(): Promise<void> {
    await this.letGo();
    const look = () => void this.letGo();
    this.session.wait(look, Infinity, AbortSignal.timeout(LATE_STOPS_S * 1000)).catch(() => {});
  }

  /** Moves the steps that have ended to their stops, and forgets those that never will. */
  settle(): void {
    const { stops } = this.session;
    for (const [id, from] of this.underWay) {
      const held = stops.held.find((each) => each.id === id);
      if (held && held === from) continue;
      if (held) this.arrived.add(held);
      if (held || stops.outcome(id) === null) this.underWay.delete(id);
    }
  }

  private async letGo(): Promise<void> {
    this.settle();
    const { stops } = this.session;
    const held = stops.held.filter((each) => this.isOnlyOwner(each)).map(({ id }) => id);
    const moving = stops.expected.filter((id) => this.underWay.has(id));
    await Promise.allSettled([...held, ...moving].map((id) => this.session.continue(id)));
  }
}
