import type { Instance } from "../runtime/instance.js";
import { awaitedLater } from "../waiting.js";
import { type Inspection, startInspection } from "./inspection.js";

const BEGUN_AT_ONCE = 8;

/**
 * Keeps the instances and relays of a plan for the attach that follows it. Disposing closes the relays that were not
 * taken.
 */
export class Inspections implements AsyncDisposable {
  /** Unset until the target has been resolved. */
  instances: readonly Instance[] | undefined;
  private readonly begun = new Map<Instance, { inspection: Promise<Inspection>; giveUp: AbortController }>();

  constructor(
    private readonly pythonBin: string | undefined,
    private readonly signal: AbortSignal,
  ) {}

  /** Starts to inspect the first few running instances, without waiting for them. `meanwhile` runs as a relay loads. */
  begin(instances: readonly Instance[], meanwhile?: () => unknown): void {
    const running = instances.filter(({ state }) => state === "running");
    for (const each of running.slice(0, BEGUN_AT_ONCE)) void this.of(each, meanwhile);
  }

  of(instance: Instance, meanwhile?: () => unknown): Promise<Inspection> {
    const begun = this.begun.get(instance);
    if (begun) return begun.inspection;
    const giveUp = new AbortController();
    const signal = AbortSignal.any([this.signal, giveUp.signal]);
    const inspection = awaitedLater(startInspection(instance, this.pythonBin, signal, meanwhile));
    this.begun.set(instance, { inspection, giveUp });
    return inspection;
  }

  /** Hands over an inspection, whose relay the caller must close. Undefined if none was begun for the instance. */
  take(instance: Instance): Promise<Inspection> | undefined {
    const begun = this.begun.get(instance);
    this.begun.delete(instance);
    return begun?.inspection;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const left = [...this.begun.values()];
    this.begun.clear();
    for (const { giveUp } of left) giveUp.abort();
    await Promise.allSettled(left.map(async ({ inspection }) => (await inspection).relay.close()));
  }
}
