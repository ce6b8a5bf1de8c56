import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { hasCode, messageOf, PodbreakError, toPodbreakError } from "../errors.js";
import type { Instance } from "../runtime/instance.js";
import { Outage } from "../runtime/outage.js";
import type { Target } from "../runtime/target.js";
import { settleEach, withDeadline } from "../waiting.js";
import type { Debuggee } from "./debuggee.js";
import type { FoundWorker } from "./found-worker.js";
import { type AttachFailure, Replica, type ReplicaOptions } from "./replica.js";
import { Retries } from "./retries.js";
import type { WorkerObserver, WorkerSource } from "./worker-source.js";

export const MAX_REPLICAS = 32;
const OPENED_AT_ONCE = 8;
const FIND_REPLICAS_MS = 700;
const FIND_WORKERS_MS = 300;
const FIND_LIMIT_S = 10;

/** Which workers to attach to, and how to get in. */
export interface TargetWorkersOptions extends Omit<ReplicaOptions, "needs"> {
  target: Pick<Target, "find">;
}

/** Every worker of every replica of a target. */
export class TargetWorkers implements WorkerSource {
  /** What could not be attached to at the start. */
  readonly failures: AttachFailure[] = [];
  private readonly replicas = new Map<string, Replica>();
  private readonly following = new Map<string, Promise<void>>();
  private readonly retries = new Retries();
  private readonly closing = new AbortController();
  private readonly outage = new Outage();
  private finding: Promise<void> | undefined;

  constructor(private readonly options: TargetWorkersOptions & ReplicaOptions) {
    setMaxListeners(0, this.closing.signal);
  }

  get debuggees(): Debuggee[] {
    return [...this.replicas.values()].flatMap((replica) => replica.debuggees);
  }

  get blindSpots(): string[] {
    return [...this.replicas.values()].flatMap((replica) => replica.blindSpots);
  }

  /** Does `attachOnce`. From then on it attaches to each worker and replica that appears, and reopens broken streams. */
  async start(observer: WorkerObserver, signal: AbortSignal): Promise<void> {
    await this.attachOnce(observer, signal);
    for (const [id, replica] of this.replicas) this.follow(id, async () => replica);
    this.finding = this.every(
      FIND_REPLICAS_MS,
      () => true,
      () => this.findReplicas(observer),
    );
  }

  /** Attaches to the workers that are there now. It succeeds if any could be; the rest are noted, and in `failures`. */
  async attachOnce(observer: WorkerObserver, signal: AbortSignal): Promise<void> {
    try {
      await this.enterAll(observer, signal);
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([...this.replicas.values()].map((replica) => replica.close()));
    await Promise.all([this.finding, ...this.following.values()]);
  }

  /**
   * Does the work with each worker that is there now, a few at a time, and gives the results. It succeeds if the work
   * does with any; the rest are noted, and in `failures`.
   */
  async visit<T>(
    note: (text: string) => void,
    signal: AbortSignal,
    work: (worker: FoundWorker) => Promise<T>,
  ): Promise<T[]> {
    const results: T[] = [];
    await this.openAll({ note, onAttach: async () => {} }, signal, async (replica) =>
      this.failures.push(...(await replica.visit(async (worker) => results.push(await work(worker)), signal))),
    );
    this.requireSome(results.length, note);
    return results;
  }

  private async enterAll(observer: WorkerObserver, signal: AbortSignal): Promise<void> {
    await this.openAll(observer, signal, async (replica) => this.failures.push(...(await replica.enterAll(signal))));
    // If another session has any of the workers, this one takes none: each would miss some requests.
    const taken = this.failures.find(({ error }) => error.code === "ALREADY_ATTACHED");
    if (taken) throw taken.error;
    this.requireSome(this.debuggees.length, observer.note);
  }

  private async openAll(
    observer: WorkerObserver,
    signal: AbortSignal,
    use: (replica: Replica) => Promise<unknown>,
  ): Promise<void> {
    const found = this.options.inspections?.instances ?? (await this.options.target.find(signal));
    const instances = found.toSorted((a, b) => Number(b.state === "running") - Number(a.state === "running"));
    if (instances.length > MAX_REPLICAS) {
      observer.note(`The target has ${instances.length} replicas; only ${MAX_REPLICAS} are attached.`);
    }
    await settleEach(instances.slice(0, MAX_REPLICAS), OPENED_AT_ONCE, async (instance) => {
      for (const note of instance.notes) observer.note(note);
      try {
        const replica = await Replica.open(instance, this.options, observer, signal);
        this.replicas.set(instance.id, replica);
        await use(replica);
      } catch (error) {
        this.failures.push({ instance: instance.name, error: toPodbreakError(error) });
      }
    });
    signal.throwIfAborted();
  }

  /** Throws the most telling failure if no worker was reached, and otherwise notes each. */
  private requireSome(reached: number, note: (text: string) => void): void {
    const errors = this.failures.map(({ error }) => error);
    if (reached === 0)
      throw (
        errors.find(({ code }) => code !== "TARGET_NOT_RUNNING") ?? errors[0] ?? new Error("Every worker has gone.")
      );
    for (const { instance, pid, error } of this.failures)
      note(`Left out ${pid === undefined ? "" : `process ${pid} of `}${instance}: ${error.message} ${error.hint}`);
  }

  private async findReplicas(observer: WorkerObserver): Promise<void> {
    const late = () =>
      new PodbreakError("TIMEOUT", "The runtime did not answer.", { hint: "Check the connection to it." });
    const instances = await withDeadline(FIND_LIMIT_S, late, this.closing.signal, (signal) =>
      this.outage.watch(this.options.target.find(signal), this.closing.signal, observer.note),
    );
    for (const instance of instances) {
      const isNew = instance.state === "running" && !this.following.has(instance.id) && this.retries.isDue(instance.id);
      if (isNew && this.following.size < MAX_REPLICAS) this.follow(instance.id, () => this.open(instance, observer));
    }
  }

  private async open(instance: Instance, observer: WorkerObserver): Promise<Replica | undefined> {
    try {
      const replica = await Replica.open(instance, this.options, observer, this.closing.signal);
      this.retries.succeeded(instance.id);
      return replica;
    } catch (error) {
      this.retries.failed(instance.id, toPodbreakError(error));
      const isWorthTelling = this.retries.isLast(instance.id) && !hasCode(error, "TARGET_NOT_RUNNING");
      if (isWorthTelling) {
        observer.note(`Could not attach to ${instance.name}: ${messageOf(error)}`);
        observer.onUnreachable?.();
      }
      return undefined;
    }
  }

  /** Polls a replica for new workers until its stream ends, as it does when the replica goes away. */
  private follow(id: string, open: () => Promise<Replica | undefined>): void {
    const run = async () => {
      const replica = await open();
      if (!replica) return;
      this.replicas.set(id, replica);
      await this.every(
        FIND_WORKERS_MS,
        () => replica.isOpen,
        () => replica.catchUp(this.closing.signal),
      );
      await replica.close();
      this.replicas.delete(id);
    };
    this.following.set(
      id,
      run().finally(() => this.following.delete(id)),
    );
  }

  /** A round that fails is simply followed by the next: targets vanish and return during a restart or a rollout. */
  private async every(milliseconds: number, isWanted: () => boolean, round: () => Promise<void>): Promise<void> {
    const { signal } = this.closing;
    while (isWanted() && !signal.aborted) {
      await delay(milliseconds, undefined, { signal })
        .then(round)
        .catch(() => {});
    }
  }
}
