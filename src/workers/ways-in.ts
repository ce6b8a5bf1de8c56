import type { AgentMethod } from "../agent/protocol.js";
import { hasCode, PodbreakError } from "../errors.js";
import type { Inspection } from "../inspect/inspection.js";
import type { Relay } from "../link/relay.js";
import { ChildTally } from "./child-tally.js";
import { type Debuggee, orClose } from "./debuggee.js";
import { helper } from "./ways/helper.js";
import { injector } from "./ways/injector.js";
import { listener } from "./ways/listener.js";
import { startUp } from "./ways/start-up.js";
import type { EnterOptions, OpenWay, WayIn, WayOptions } from "./ways/way.js";
import type { WorkerObserver } from "./worker-source.js";

/** In the order in which they are tried: the least intrusive first. */
export const WAYS_IN: readonly WayIn[] = [startUp, listener, injector, helper];

/** A process can have only one tracer, so no other way gets past this either. */
const BLOCKS_EVERY_WAY = "tracer";

/** Attaches to the processes of one instance, each by the first way in that works. */
export class WaysIn {
  readonly tally: ChildTally;
  private readonly ways: readonly [WayIn, OpenWay][];
  private readonly attached = new Set<Debuggee>();

  /** `inspection` gives the latest inspection of the instance. */
  constructor(
    private readonly inspection: () => Inspection,
    options: WayOptions,
    private readonly observer: WorkerObserver,
  ) {
    const arrivals: WorkerObserver = {
      note: observer.note,
      onGreeting: (...args) => {
        for (const each of [observer, ...this.ways.map(([, open]) => open)]) each.onGreeting?.(...args);
      },
      onAttach: (each, signal) => this.attach(each, signal),
    };
    this.tally = new ChildTally(inspection().instance.name, observer.note);
    this.ways = WAYS_IN.flatMap((way) => {
      const open = way.open({ ...options, inspection, observer: arrivals, tally: this.tally });
      return open ? [[way, open]] : [];
    });
  }

  /** Workers come before children. */
  get debuggees(): Debuggee[] {
    const open = [...this.attached].filter(({ backend }) => backend.isOpen);
    return [...open.filter(({ isChild }) => !isChild), ...open.filter(({ isChild }) => isChild)];
  }

  /** The way that `enter` would take. Nothing is traced, started or connected to. */
  predict(pid: number, needs: AgentMethod, signal: AbortSignal): Promise<WayIn> {
    return this.first(pid, needs, signal, async (way, open) => ((await open.predict(pid, signal)) ? way : undefined));
  }

  /** Attaches by a way whose backend can take the call that is needed, and has the observer set the process up. */
  async enter(pid: number, needs: AgentMethod, signal: AbortSignal, options?: EnterOptions): Promise<Debuggee> {
    const debuggee = await this.first(pid, needs, signal, (_, open) => open.enter(pid, signal, options));
    if (!this.attached.has(debuggee)) await orClose(debuggee.backend, this.attach(debuggee, signal));
    return debuggee;
  }

  asTracer<T>(pid: number, work: (relay: Relay) => Promise<T>, signal: AbortSignal): Promise<T> {
    return this.first(pid, "hello", signal, async (_, open) => open.tracer && work(await open.tracer(signal)));
  }

  async close(): Promise<void> {
    await Promise.all([
      ...this.debuggees.map(({ backend }) => backend.close()),
      ...this.ways.map(([, open]) => open.close?.()),
    ]);
  }

  private async attach(debuggee: Debuggee, signal: AbortSignal): Promise<void> {
    await Promise.all([
      debuggee.isChild && debuggee.backend.call("expect_sudden_exit", {}, signal),
      this.observer.onAttach(debuggee, signal),
      ...this.ways.map(([, open]) => open.onAttach?.(debuggee, signal)),
    ]);
    if (debuggee.backend.isOpen) this.attached.add(debuggee);
    debuggee.backend.once("close", () => this.attached.delete(debuggee));
  }

  private async first<T>(
    pid: number,
    needs: AgentMethod,
    signal: AbortSignal,
    use: (way: WayIn, open: OpenWay) => Promise<T | undefined>,
  ): Promise<T> {
    const refusals: { way: string; error: PodbreakError }[] = [];
    for (const [way, open] of this.ways.filter(([way]) => way.supports(needs))) {
      try {
        const result = await use(way, open);
        if (result !== undefined) return result;
      } catch (error) {
        signal.throwIfAborted();
        if (!hasCode(error, "PTRACE_DENIED")) throw error;
        refusals.push({ way: way.name, error });
        if (error.details.blocker === BLOCKS_EVERY_WAY) break;
      }
    }
    const sentences = (pick: (error: PodbreakError) => string) =>
      [...new Set(refusals.map(({ error }) => pick(error)))].join(" ").trim();
    throw new PodbreakError(
      "PTRACE_DENIED",
      `No way into ${this.inspection().instance.name} worked. ${sentences(({ message }) => message)}`,
      {
        hint: sentences(({ hint }) => hint),
        details: { pid, ways: refusals.map(({ way, error }) => ({ way, reason: error.message, ...error.details })) },
      },
    );
  }
}
