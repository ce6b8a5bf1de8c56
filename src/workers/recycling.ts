import { setTimeout as delay } from "node:timers/promises";
import { hasCode, type PodbreakError } from "../errors.js";
import type { Inspection } from "../inspect/inspection.js";
import { keyOf, type Process } from "../inspect/processes/process.js";

/** How long to wait for a server to replace a worker, or for a new one to load its application. */
export const REPLACEMENT_S = 5;
const FIRST_LOOK_MS = 50;
const LONGEST_LOOK_MS = 500;

export interface WorkerFailure {
  process: Process;
  error: PodbreakError;
}

export interface Workers {
  /** Those of the latest inspection. It throws if there are none. */
  chosen(): Process[];
  inspectAgain(): Promise<Inspection>;
  /** Gives those with which the work failed. */
  work(workers: Process[]): Promise<WorkerFailure[]>;
}

/**
 * Does the work with each worker. A server may recycle its workers at any moment, so one that ends meanwhile is no
 * failure if its replacement can be taken. Gives the failures that remain.
 */
export async function withReplacements(workers: Workers, signal: AbortSignal): Promise<WorkerFailure[]> {
  const first = await firstWorkers(workers, signal);
  const [tried, final] = [new Set(first.map(keyOf)), [] as WorkerFailure[]];
  let failures = await workers.work(first);
  /** Each waits for a worker to take its place. */
  let vacant: WorkerFailure[] = [];
  if (failures.length === 0) return [];
  for await (const _ of looks(signal)) {
    const inspection = await workers.inspectAgain().catch(() => undefined);
    if (!inspection) break;
    for (const failure of failures) {
      const isLoading = hasCode(failure.error, "UNSUPPORTED_APPLICATION");
      const willPass = isSupervised(failure.process, inspection) && (isLoading || hasEnded(failure, inspection));
      (willPass ? vacant : final).push(failure);
      if (willPass && isLoading) tried.delete(keyOf(failure.process));
    }
    const fresh = inspection.workers.filter((each) => !tried.has(keyOf(each))).slice(0, vacant.length);
    for (const each of fresh) tried.add(keyOf(each));
    vacant = vacant.slice(fresh.length);
    failures = await workers.work(fresh);
    if (failures.length + vacant.length === 0) break;
  }
  return [...final, ...vacant, ...failures];
}

/** A server has no worker for a moment between one and the next. */
async function firstWorkers(workers: Workers, signal: AbortSignal): Promise<Process[]> {
  for await (const _ of looks(signal)) {
    try {
      return workers.chosen();
    } catch (error) {
      if (!hasCode(error, "TARGET_NOT_RUNNING")) throw error;
      await workers.inspectAgain();
    }
  }
  return workers.chosen();
}

/** Yields at once, and then at growing intervals until the time is up. */
async function* looks(signal: AbortSignal): AsyncGenerator<void> {
  const deadline = performance.now() + REPLACEMENT_S * 1000;
  for (let pause = FIRST_LOOK_MS; performance.now() < deadline; pause = Math.min(pause * 2, LONGEST_LOOK_MS)) {
    yield;
    await delay(pause, undefined, { signal });
  }
}

function isSupervised({ server, ppid }: Process, { processes }: Inspection): boolean {
  return server !== undefined && processes.some((each) => each.pid === ppid && each.server === server);
}

/** An ending process refuses in many ways, and is still listed while its interpreter shuts down. */
function hasEnded({ process, error }: WorkerFailure, { processes }: Inspection): boolean {
  const saysSo = error.code === "TARGET_NOT_RUNNING" && error.details.blocker !== "stopped";
  return saysSo || !processes.some((each) => keyOf(each) === keyOf(process));
}
