import { hasCode, type PodbreakError, toPodbreakError } from "../errors.js";
import { Entrance } from "../inject/entrance.js";
import { chooseWorkers, type Inspection, inspect } from "../inspect/inspection.js";
import { type CheckoutOptions, mapInspected } from "../inspect/mapping.js";
import type { Process } from "../inspect/processes/process.js";
import { startRelay } from "../link/start.js";
import type { Instance } from "../runtime/runtime.js";
import { settleEach } from "../waiting.js";
import { Door } from "./door.js";
import { type Duty, type Member, nameOf } from "./member.js";
import { Retries } from "./retries.js";

export const MAX_WORKERS = 64;
const ENTERED_AT_ONCE = 8;

export interface ReplicaOptions {
  checkout: CheckoutOptions;
  pythonBin?: string;
  /** Only this process, rather than every worker. */
  pid?: number;
  allowHelper?: boolean;
  /** Whether the Python processes that workers start from now on join too. */
  children?: boolean;
  /** Tried before injecting: a debugger that the process already has. */
  firstWay?(inspection: Inspection, pid: number, signal: AbortSignal): Promise<Member | undefined>;
}

export interface Failure {
  instance: string;
  pid?: number;
  error: PodbreakError;
}

const keyOf = ({ pid, started }: Process) => `${pid}@${started}`;

/** The agents in one instance, and the relay that they share. */
export class Replica {
  private readonly joined = new Map<string, Member>();
  private readonly retries = new Retries();
  private readonly entrance: Entrance;
  private fingerprint: string | undefined;
  private unsettled = false;
  private opening: Promise<Door> | undefined;
  private door: Door | undefined;

  private constructor(
    private inspection: Inspection,
    private readonly options: ReplicaOptions,
    private readonly duty: Duty,
  ) {
    this.entrance = new Entrance(inspection, options.allowHelper);
  }

  static async open(instance: Instance, options: ReplicaOptions, duty: Duty, signal: AbortSignal): Promise<Replica> {
    const relay = await startRelay(instance, options.pythonBin, signal);
    try {
      return new Replica(await inspect(instance, relay, signal), options, duty);
    } catch (error) {
      await relay.close();
      throw error;
    }
  }

  get members(): Member[] {
    return [...this.joined.values(), ...(this.door?.members ?? [])].filter(({ agent }) => agent.isOpen);
  }

  get isOpen(): boolean {
    return this.inspection.relay.link.isOpen;
  }

  /** Enters the workers that are there now. Throws if there are none. */
  enterAll(signal: AbortSignal): Promise<Failure[]> {
    const workers = chooseWorkers(this.inspection, this.options.pid);
    if (workers.length > MAX_WORKERS) {
      this.duty.note(
        `${this.inspection.instance.name} has ${workers.length} workers; only ${MAX_WORKERS} are attached.`,
      );
    }
    return this.enter(workers.slice(0, MAX_WORKERS), signal);
  }

  /** Enters the workers that have appeared since the last call. */
  async catchUp(signal: AbortSignal): Promise<void> {
    const { instance, relay } = this.inspection;
    const fingerprint = await relay.fingerprint(instance.config.rootPid, signal);
    const before = this.inspection;
    if (fingerprint !== this.fingerprint || this.unsettled) this.inspection = await inspect(instance, relay, signal);
    this.fingerprint = fingerprint;

    const wanted = ({ processes, workers }: Inspection) =>
      this.options.pid === undefined
        ? workers.slice(0, MAX_WORKERS)
        : processes.filter(({ pid }) => pid === this.options.pid);
    const [earlier, current] = [new Set(wanted(before).map(keyOf)), wanted(this.inspection)];
    for (const [key, { agent }] of this.joined) {
      // A reloader or a prefork master looks like a worker until it has children.
      if (!current.some((worker) => keyOf(worker) === key)) await agent.close();
      if (!agent.isOpen) this.joined.delete(key);
    }
    // A fork that is about to run another program looks like a worker too, so one must be seen twice.
    const missing = current.filter((worker) => !this.joined.has(keyOf(worker)) && !this.door?.has(worker.pid));
    this.unsettled = missing.some((worker) => !earlier.has(keyOf(worker)));
    const due = missing.filter((worker) => earlier.has(keyOf(worker)) && this.retries.isDue(keyOf(worker)));
    const failures = await this.enter(due, signal);
    for (const process of due) {
      const error = failures.find(({ pid }) => pid === process.pid)?.error;
      const name = nameOf({ instance: instance.name, pid: process.pid });
      if (!error) this.duty.note(`Attached to ${name}.`);
      else if (!hasCode(error, "TARGET_NOT_RUNNING") && this.retries.isLast(keyOf(process))) {
        this.duty.note(`Could not attach to ${name}: ${error.message}`);
      }
    }
  }

  async close(): Promise<void> {
    await Promise.all([
      ...[...this.joined.values()].map(({ agent }) => agent.close()),
      this.door?.close(),
      this.entrance.close(),
    ]);
    await this.inspection.relay.close();
  }

  private async enter(workers: Process[], signal: AbortSignal): Promise<Failure[]> {
    const { inspection } = this;
    let mapping: ReturnType<typeof mapInspected> | undefined;
    const inject = async (pid: number): Promise<Member> => {
      const entered = await this.entrance.enter(pid, signal);
      const { files: runningFiles, import_path: importPath } = entered.hello;
      mapping ??= mapInspected(inspection, this.options.checkout, { runningFiles, importPath });
      const sources = await orClose(entered.agent, mapping);
      return { ...entered, instance: inspection.instance.name, pid, inspection, sources };
    };
    const results = await settleEach(workers, ENTERED_AT_ONCE, async (process) => {
      const member = (await this.options.firstWay?.(inspection, process.pid, signal)) ?? (await inject(process.pid));
      await orClose(member.agent, this.duty.start(member, signal));
      if (this.options.children && member.way !== "listener")
        await orClose(member.agent, this.followChildren(member, signal));
      this.joined.set(keyOf(process), member);
      this.retries.succeeded(keyOf(process));
    });
    return workers.flatMap((process, index) => {
      const result = results[index];
      if (result?.status !== "rejected") return [];
      const error = toPodbreakError(result.reason);
      this.retries.failed(keyOf(process), error);
      return [{ instance: inspection.instance.name, pid: process.pid, error }];
    });
  }

  private async followChildren(member: Member, signal: AbortSignal): Promise<void> {
    const { relay, instance } = this.inspection;
    const describe = () => ({ sources: member.sources, inspection: this.inspection });
    this.opening ??= Door.open({ relay, instance: instance.name, duty: this.duty, children: true, describe }, signal);
    this.door = await this.opening;
    await this.door.followChildrenOf(member, signal);
  }
}

/** Switches the agent off again if the work fails. */
function orClose<T>(agent: Member["agent"], work: Promise<T>): Promise<T> {
  return work.catch(async (error) => {
    await agent.close();
    throw error;
  });
}
