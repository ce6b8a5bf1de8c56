import { agentBundle } from "../agent/bundle.js";
import type { AgentMethod } from "../agent/protocol.js";
import { hasCode, type PodbreakError, toPodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { chooseWorkers, type Inspection, inspect, startInspection } from "../inspect/inspection.js";
import type { Inspections } from "../inspect/inspections.js";
import { childrenOf, unrelatedTo } from "../inspect/processes/children.js";
import { keyOf, type Process } from "../inspect/processes/process.js";
import type { Instance } from "../runtime/instance.js";
import { settleEach } from "../waiting.js";
import { type Debuggee, nameOf } from "./debuggee.js";
import type { FoundWorker } from "./found-worker.js";
import { type WorkerFailure, type Workers, withReplacements } from "./recycling.js";
import { Retries } from "./retries.js";
import { RunningChildren } from "./running-children.js";
import { StartupSocket } from "./startup-socket.js";
import type { WayOptions } from "./ways/way.js";
import { WaysIn } from "./ways-in.js";
import type { WorkerObserver } from "./worker-source.js";

export const MAX_WORKERS = 64;
const ENTERED_AT_ONCE = 8;
/** A child that computes in native code must not hold up the whole command. */
const CHILD_GIL_WAIT_S = 2;

export interface ReplicaOptions extends WayOptions {
  /** The call that the workers are wanted for. It rules out the ways in whose backend cannot take it. */
  needs: AgentMethod;
  pythonBin?: string;
  /** Only this process, rather than every worker. */
  pid?: number;
  /** What a plan has found and entered already. */
  inspections?: Inspections;
}

/** An instance, or one worker of it, that could not be attached to. */
export interface AttachFailure {
  instance: string;
  pid?: number;
  error: PodbreakError;
}

/** The attached workers of one instance, and the relay that they share. */
export class Replica {
  private readonly workers = new Map<string, Debuggee>();
  private readonly retries = new Retries();
  private readonly waysIn: WaysIn;
  private readonly children: RunningChildren | undefined;
  private fingerprint: string | undefined;
  /** Whether a new worker has been seen only once, so that the instance must be inspected again. */
  private hasUnconfirmed = false;

  private constructor(
    private inspection: Inspection,
    private readonly options: ReplicaOptions,
    private readonly observer: WorkerObserver,
  ) {
    this.waysIn = new WaysIn(() => this.inspection, options, observer);
    this.children = options.children && new RunningChildren(this.waysIn.tally, (...args) => this.enterChild(...args));
  }

  static async open(
    instance: Instance,
    options: ReplicaOptions,
    observer: WorkerObserver,
    signal: AbortSignal,
  ): Promise<Replica> {
    const inspection =
      options.inspections?.take(instance) ?? startInspection(instance, options.pythonBin, signal, agentBundle);
    return new Replica(await inspection, options, observer);
  }

  get debuggees(): Debuggee[] {
    return this.waysIn.debuggees;
  }

  get isOpen(): boolean {
    return this.inspection.relay.link.isOpen;
  }

  get blindSpots(): string[] {
    const { processes, instance } = this.inspection;
    const hasUnwatched = !this.children && this.debuggees.some(({ pid }) => childrenOf(pid, processes).length > 0);
    const others = this.options.pid === undefined ? unrelatedTo(processes).map(({ pid }) => pid) : [];
    const elsewhere = `Other Python processes of ${instance.name} are not watched: ${others.join(", ")}. Name one with ${mention.argument("pid")}.`;
    return [
      ...(hasUnwatched ? [`The child processes of ${instance.name} are not watched.`] : this.waysIn.tally.blindSpots),
      ...(others.length > 0 ? [elsewhere] : []),
    ];
  }

  /** Attaches to the workers that are there now, and to their children. Throws if there is no worker. */
  async enterAll(signal: AbortSignal): Promise<AttachFailure[]> {
    const failures = await this.withEachWorker((worker) => this.enter(worker, signal), signal);
    await this.children?.enterAll(this.inspection.processes, this.debuggees, signal);
    return failures;
  }

  /** Does the work with each worker, which nothing has touched. Throws if there are none. */
  visit(work: (worker: FoundWorker) => Promise<unknown>, signal: AbortSignal): Promise<AttachFailure[]> {
    const { waysIn } = this;
    const visitOne = ({ pid }: Process) =>
      work({
        instance: this.inspection.instance.name,
        pid,
        inspection: this.inspection,
        enter: (needs, signal, gilWaitS) => waysIn.enter(pid, needs, signal, { gilWaitS }),
        asTracer: (...args) => waysIn.asTracer(pid, ...args),
      });
    return this.withEachWorker(visitOne, signal);
  }

  /** Attaches to the workers that have appeared since the last call. */
  async catchUp(signal: AbortSignal): Promise<void> {
    const { instance, relay } = this.inspection;
    const fingerprint = await relay.call("fingerprint", { root_pid: instance.config.rootPid ?? null }, signal);
    const before = this.inspection;
    if (fingerprint !== this.fingerprint || this.hasUnconfirmed)
      this.inspection = await inspect(instance, relay, signal);
    this.fingerprint = fingerprint;

    const wanted = ({ processes, workers }: Inspection) =>
      this.options.pid === undefined
        ? workers.slice(0, MAX_WORKERS)
        : processes.filter(({ pid }) => pid === this.options.pid);
    const [earlier, current] = [new Set(wanted(before).map(keyOf)), wanted(this.inspection)];
    for (const [key, { backend }] of this.workers) {
      // A reloader or a prefork master looks like a worker until it has children.
      if (!current.some((worker) => keyOf(worker) === key)) await backend.close();
      if (!backend.isOpen) this.workers.delete(key);
    }
    // A fork that is about to run another program looks like a worker too, so one must be seen twice.
    const missing = current.filter((worker) => !this.debuggees.some(({ pid }) => pid === worker.pid));
    this.hasUnconfirmed = missing.some((worker) => !earlier.has(keyOf(worker)));
    const due = missing.filter((worker) => earlier.has(keyOf(worker)) && this.retries.isDue(keyOf(worker)));
    const failures = await failuresOf(due, (worker) => this.enter(worker, signal));
    for (const process of due) {
      const error = failures.find((each) => each.process === process)?.error;
      const name = nameOf({ instance: instance.name, pid: process.pid });
      if (!error) this.observer.note(`Attached to ${name}.`);
      else if (!hasCode(error, "TARGET_NOT_RUNNING") && this.retries.isLast(keyOf(process))) {
        this.observer.note(`Could not attach to ${name}: ${error.message}`);
        this.observer.onUnreachable?.();
      }
    }
    this.children?.catchUp(this.inspection.processes, this.debuggees, signal);
  }

  async close(): Promise<void> {
    await this.waysIn.close();
    await this.inspection.relay.close();
  }

  private chosen(): Process[] {
    const workers = chooseWorkers(this.inspection, this.options.pid);
    if (workers.length > MAX_WORKERS) {
      this.observer.note(
        `${this.inspection.instance.name} has ${workers.length} workers; only ${MAX_WORKERS} are attached.`,
      );
    }
    return workers.slice(0, MAX_WORKERS);
  }

  private async enterChild(pid: number, worker: Debuggee, signal: AbortSignal): Promise<void> {
    await this.inspection.relay.call("check_child", { pid, others: this.waysIn.tally.count - 1 }, signal);
    const child = await this.waysIn.enter(pid, this.options.needs, signal, { worker, gilWaitS: CHILD_GIL_WAIT_S });
    if (child.way !== StartupSocket.WAY) this.waysIn.tally.attached(child); // that way counts its own
  }

  private async enter(process: Process, signal: AbortSignal): Promise<void> {
    try {
      this.workers.set(keyOf(process), await this.waysIn.enter(process.pid, this.options.needs, signal));
      this.retries.succeeded(keyOf(process));
    } catch (error) {
      this.retries.failed(keyOf(process), toPodbreakError(error));
      throw error;
    }
  }

  private async withEachWorker(work: (worker: Process) => Promise<unknown>, signal: AbortSignal) {
    const { instance, relay } = this.inspection;
    const workers: Workers = {
      chosen: () => this.chosen(),
      inspectAgain: async () => (this.inspection = await inspect(instance, relay, signal)),
      work: (processes) => failuresOf(processes, work),
    };
    const isAny = this.options.pid === undefined;
    const failures = await (isAny ? withReplacements(workers, signal) : workers.work(this.chosen()));
    return failures.map(({ process, error }): AttachFailure => ({ instance: instance.name, pid: process.pid, error }));
  }
}

async function failuresOf(workers: Process[], work: (worker: Process) => Promise<unknown>): Promise<WorkerFailure[]> {
  const results = await settleEach(workers, ENTERED_AT_ONCE, work);
  return workers.flatMap((process, index) => {
    const result = results[index];
    return result?.status === "rejected" ? [{ process, error: toPodbreakError(result.reason) }] : [];
  });
}
