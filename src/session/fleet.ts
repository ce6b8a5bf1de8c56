import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { hasCode, messageOf, toPodbreakError } from "../errors.js";
import type { Instance } from "../runtime/runtime.js";
import type { Finder } from "../runtime/runtimes.js";
import { settleEach, withDeadline } from "../waiting.js";
import type { Crew, Duty, Member } from "./member.js";
import { type Failure, Replica, type ReplicaOptions } from "./replica.js";
import { Retries } from "./retries.js";

export const MAX_REPLICAS = 32;
const OPENED_AT_ONCE = 8;
const FIND_REPLICAS_MS = 700;
const FIND_WORKERS_MS = 300;
const FIND_LIMIT_S = 10;

export interface FleetOptions extends ReplicaOptions {
  finder: Finder;
}

/** An agent in every worker of every replica of a target. */
export class Fleet implements Crew {
  /** What could not be entered at the start. */
  readonly failures: Failure[] = [];
  private readonly replicas = new Map<string, Replica>();
  private readonly following = new Map<string, Promise<void>>();
  private readonly retries = new Retries();
  private readonly closing = new AbortController();
  private finding: Promise<void> | undefined;

  private constructor(
    private readonly options: FleetOptions,
    private readonly duty: Duty,
  ) {
    setMaxListeners(0, this.closing.signal);
  }

  /** Succeeds if any worker could be entered. What could not is noted, and listed in `failures`. */
  static async gather(options: FleetOptions, duty: Duty, signal: AbortSignal): Promise<Fleet> {
    const fleet = new Fleet(options, duty);
    try {
      await fleet.enterAll(signal);
      return fleet;
    } catch (error) {
      await fleet.close();
      throw error;
    }
  }

  /** As `gather`. From then on it enters each worker and replica that appears, and reopens streams that break. */
  static async following(options: FleetOptions, duty: Duty, signal: AbortSignal): Promise<Fleet> {
    const fleet = await Fleet.gather(options, duty, signal);
    fleet.follow();
    return fleet;
  }

  get members(): Member[] {
    return [...this.replicas.values()].flatMap((replica) => replica.members);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([...this.replicas.values()].map((replica) => replica.close()));
    await Promise.all([this.finding, ...this.following.values()]);
  }

  private follow(): void {
    for (const [id, replica] of this.replicas) this.keep(id, async () => replica);
    this.finding = this.every(
      FIND_REPLICAS_MS,
      () => true,
      () => this.findReplicas(),
    );
  }

  private async enterAll(signal: AbortSignal): Promise<void> {
    const found = await this.options.finder.find(signal);
    const instances = found.toSorted((a, b) => Number(b.state === "running") - Number(a.state === "running"));
    if (instances.length > MAX_REPLICAS) {
      this.duty.note(`The target has ${instances.length} replicas; only ${MAX_REPLICAS} are attached.`);
    }
    await settleEach(instances.slice(0, MAX_REPLICAS), OPENED_AT_ONCE, async (instance) => {
      for (const note of instance.notes) this.duty.note(note);
      try {
        const replica = await Replica.open(instance, this.options, this.duty, signal);
        this.replicas.set(instance.id, replica);
        this.failures.push(...(await replica.enterAll(signal)));
      } catch (error) {
        this.failures.push({ instance: instance.name, error: toPodbreakError(error) });
      }
    });
    signal.throwIfAborted();

    // Two sessions must not share out the workers between them.
    const errors = this.failures.map(({ error }) => error);
    const taken = errors.find(({ code }) => code === "ALREADY_ATTACHED");
    if (taken || this.members.length === 0) {
      throw (
        taken ??
        errors.find(({ code }) => code !== "TARGET_NOT_RUNNING") ??
        errors[0] ??
        new Error("Every worker has gone.")
      );
    }
    for (const { instance, pid, error } of this.failures) {
      this.duty.note(
        `Left out ${pid === undefined ? "" : `process ${pid} of `}${instance}: ${error.message} ${error.hint}`,
      );
    }
  }

  private async findReplicas(): Promise<void> {
    const late = () => new Error("The runtime did not answer.");
    const instances = await withDeadline(FIND_LIMIT_S, late, this.closing.signal, (signal) =>
      this.options.finder.find(signal),
    );
    for (const instance of instances) {
      const isNew = instance.state === "running" && !this.following.has(instance.id) && this.retries.isDue(instance.id);
      if (isNew && this.following.size < MAX_REPLICAS) this.keep(instance.id, () => this.open(instance));
    }
  }

  private async open(instance: Instance): Promise<Replica | undefined> {
    try {
      const replica = await Replica.open(instance, this.options, this.duty, this.closing.signal);
      this.retries.succeeded(instance.id);
      return replica;
    } catch (error) {
      this.retries.failed(instance.id, toPodbreakError(error));
      const isWorthTelling = this.retries.isLast(instance.id) && !hasCode(error, "TARGET_NOT_RUNNING");
      if (isWorthTelling) this.duty.note(`Could not attach to ${instance.name}: ${messageOf(error)}`);
      return undefined;
    }
  }

  /** Keeps up with a replica's workers until its stream ends, which is also how a replica that goes away leaves. */
  private keep(id: string, open: () => Promise<Replica | undefined>): void {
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
