import { childrenOf } from "../inspect/processes/children.js";
import { keyOf, type Process } from "../inspect/processes/process.js";
import { settleEach } from "../waiting.js";
import type { ChildTally } from "./child-tally.js";
import type { Debuggee } from "./debuggee.js";

const ENTERED_AT_ONCE = 4;

interface Child {
  process: Process;
  worker: Debuggee;
}

/** The children that the start-up socket does not bring: they were there first, or were started past its hook. */
export class RunningChildren {
  private tried = new Set<string>();
  private seen = new Set<string>();
  private entering: Promise<unknown> | undefined;

  constructor(
    private readonly tally: ChildTally,
    private readonly attach: (pid: number, worker: Debuggee, signal: AbortSignal) => Promise<unknown>,
  ) {}

  /** Enters those that are there now. One that cannot be entered is noted, and is no failure. */
  async enterAll(processes: readonly Process[], attached: readonly Debuggee[], signal: AbortSignal): Promise<void> {
    await this.enter(this.untried(processes, attached), signal);
  }

  /** Begins to enter those that the last call saw too. Most children are gone by then, or have come by themselves. */
  catchUp(processes: readonly Process[], attached: readonly Debuggee[], signal: AbortSignal): void {
    const [earlier, children] = [this.seen, this.untried(processes, attached)];
    this.seen = new Set(children.map(({ process }) => keyOf(process)));
    this.entering ??= this.enter(
      children.filter(({ process }) => earlier.has(keyOf(process))),
      signal,
    ).finally(() => (this.entering = undefined));
  }

  private untried(processes: readonly Process[], attached: readonly Debuggee[]): Child[] {
    const isAttached = (process: Process) => attached.some(({ pid }) => pid === process.pid);
    // One that was attached has had its turn: it may have closed the agent's socket.
    const done = processes.filter((process) => this.tried.has(keyOf(process)) || isAttached(process));
    this.tried = new Set(done.map(keyOf));
    return attached
      .filter(({ isChild, backend }) => !isChild && backend.isInjected)
      .flatMap((worker) => childrenOf(worker.pid, processes).map((process) => ({ process, worker })))
      .filter(({ process }) => !this.tried.has(keyOf(process)));
  }

  private enter(children: Child[], signal: AbortSignal): Promise<unknown> {
    for (const { process } of children) this.tried.add(keyOf(process));
    return settleEach(children, ENTERED_AT_ONCE, async ({ process: { pid }, worker }) => {
      if (!this.tally.admit(pid)) return;
      await this.attach(pid, worker, signal).catch((error) => signal.aborted || this.tally.failed(pid, error));
    });
  }
}
