/** Samples every worker from outside, and puts the stacks in the checkout's terms. */
import { hasCode, messageOf } from "../../errors.js";
import { mention } from "../../hints.js";
import { mapInspected } from "../../inspect/mapping.js";
import type { SourceMap } from "../../inspect/source/source-map.js";
import { prepareSpy } from "../../outside/py-spy/run.js";
import type { SampledStack, Sampling } from "../../outside/py-spy/sample.js";
import { plural } from "../../spelling.js";
import { nameOf } from "../../workers/debuggee.js";
import type { FoundWorker } from "../../workers/found-worker.js";
import { TargetWorkers, type TargetWorkersOptions } from "../../workers/target-workers.js";
import { isAgentFrame, isAgentThread, ownFrames, pythonFilesOf, sourceLine } from "../own-frames.js";
import type { Place } from "../shapes.js";
import { waitOf } from "../stacks/waits.js";
import { sampleInWindows } from "./windows.js";

const ATTEMPTS = 3;
const PROGRESS_MS = 2000;
/**
 * Before this minor version of Python 3, py-spy cannot tell a waiting thread from a running one without stopping the
 * worker.
 */
const FIRST_WITH_THREAD_IDS = 11;

/** The user is told if more than this share of a worker's samples is lost. */
const NOTED_LOSS = 0.2;
const LOSS =
  "Over a fifth of a worker's samples were lost, as its stack changed while it was read. Code that makes many short " +
  `calls counts for too little. ${mention.argument("native")} loses none, since it stops the worker for each.`;
const AWAITS =
  "A coroutine or a greenlet that waits is on no thread, so its time is not counted. " +
  `${mention.operation("record")} shows where one request waits.`;

export interface ProfileOptions extends TargetWorkersOptions {
  seconds: number;
  idle: boolean;
  native: boolean;
  note(text: string): void;
  progress(text: string): void;
}

export interface ProfileFrame extends Place {
  isOwn: boolean;
  source?: string;
}

export interface WorkerSamples {
  instance: string;
  pid: number;
  /** Whether it ended before the time was up. */
  hasEnded?: boolean;
  /** How many times it was sampled, idle moments included. A stack's share of the time is its count over this. */
  looks: number;
  /** Samples a second, once that had been fitted to what a sample costs. */
  rate?: number;
  /** Innermost frame first. */
  stacks: { frames: ProfileFrame[]; count: number }[];
}

interface Samples {
  workers: WorkerSamples[];
  /** False if a worker was left out. */
  hasAll: boolean;
}

/** If every worker ends meanwhile, their replacements are sampled for the time that is left. */
export async function sampleWorkers(options: ProfileOptions, signal: AbortSignal): Promise<Samples> {
  const all: Samples = { workers: [], hasAll: true };
  for (let [left, round] = [options.seconds, 1]; left > 0; round++) {
    try {
      const { workers, hasAll, took } = await sampleCurrentWorkers({ ...options, seconds: left }, signal);
      all.workers.push(...workers);
      all.hasAll &&= hasAll;
      const isReplaced = options.pid === undefined && workers.every(({ hasEnded }) => hasEnded);
      if (workers.some(({ hasEnded }) => hasEnded)) options.note("A worker ended meanwhile, and counts until then.");
      left = isReplaced ? left - Math.ceil(took) : 0;
    } catch (error) {
      if (signal.aborted || !hasCode(error, "TARGET_NOT_RUNNING", "TARGET_NOT_FOUND")) throw error;
      if (all.workers.length > 0) break;
      if (round === ATTEMPTS || options.pid !== undefined) throw error;
    }
  }
  return all;
}

/** Samples the workers that run now. `took` is in seconds. */
async function sampleCurrentWorkers(options: ProfileOptions, signal: AbortSignal): Promise<Samples & { took: number }> {
  const { seconds, note, progress } = options;
  const source = new TargetWorkers({ ...options, needs: "hello" });
  let ticking: NodeJS.Timeout | undefined;
  try {
    const ready = await source.visit(note, signal, (each) => prepareSpy(each, options.native, signal).then(() => each));
    const began = performance.now();
    progress(`Armed. Sampling ${plural(ready.length, "worker")} for ${seconds} s`);
    const elapsed = () => Math.min(seconds, Math.round((performance.now() - began) / 1000));
    ticking = setInterval(() => progress(`Sampled ${elapsed()} of ${seconds} s`), Math.max(PROGRESS_MS, seconds * 100));
    const outcomes = await Promise.allSettled(ready.map((each) => sampleWorker(each, options, signal)));
    signal.throwIfAborted();
    const workers = outcomes.flatMap((each) => (each.status === "fulfilled" ? [each.value] : []));
    for (const [index, worker] of ready.entries()) {
      const outcome = outcomes[index];
      if (outcome?.status !== "rejected") continue;
      if (workers.length === 0) throw outcome.reason;
      note(`Left out ${nameOf(worker)}: ${messageOf(outcome.reason)}`);
    }
    const hasAll = workers.length === ready.length && source.failures.length === 0;
    return { workers, hasAll, took: (performance.now() - began) / 1000 };
  } finally {
    clearInterval(ticking);
    await source.close();
  }
}

async function sampleWorker(worker: FoundWorker, options: ProfileOptions, signal: AbortSignal): Promise<WorkerSamples> {
  const { instance, pid, inspection } = worker;
  const wanted = { seconds: options.seconds, isNative: options.native, threads: threadsOf(worker, options) };
  const { sampled, taken, lost, rate, hasEnded } = await sampleInWindows(worker, wanted, options.note, signal);
  const runningFiles = pythonFilesOf(sampled);
  const sources = await mapInspected(inspection, options.checkout, { runningFiles });
  const kept = sampled.reduce((sum, { count }) => sum + count, 0);
  // Only a running thread's stack changes, so without `idle` the lost samples were all busy ones.
  const looks = options.idle ? taken - lost : kept > 0 ? (taken * kept) / (kept + lost) : taken;
  if (lost > NOTED_LOSS * taken) options.note(LOSS);
  const stacks = await localStacks(sampled, sources);
  if (options.idle && runningFiles.some((file) => /\/(asyncio|uvloop|gevent|eventlet)\//.test(file)))
    options.note(AWAITS);
  return {
    instance,
    pid,
    hasEnded,
    rate,
    looks: Math.max(1, looks),
    stacks: options.idle || options.native ? stacks.filter((each) => !isWaitingForWork(each.frames)) : stacks,
  };
}

/** Whether it is a thread that the application started itself, and that waits for its next piece of work. */
function isWaitingForWork(frames: ProfileFrame[]): boolean {
  const [innermost, outermost] = [frames.findIndex(({ isOwn }) => isOwn), frames.findLastIndex(({ isOwn }) => isOwn)];
  const isOwnThread = frames.slice(outermost + 1).every(({ file }) => file.endsWith("/threading.py"));
  return (
    innermost >= 0 && isOwnThread && waitOf(frames.slice(0, innermost), frames[innermost]?.source)?.kind === "work"
  );
}

function threadsOf({ inspection }: FoundWorker, { idle, native, note }: ProfileOptions): Sampling["threads"] {
  if (idle) return "all";
  if (native || !(Number(inspection.pythonVersion?.split(".")[1]) < FIRST_WITH_THREAD_IDS)) return "running";
  note("Before Python 3.11 only the thread that holds the GIL is counted, so C code that releases it is missed.");
  return "gil";
}

async function localStacks(sampled: SampledStack[], sources: SourceMap): Promise<WorkerSamples["stacks"]> {
  const known = new Map<string, Promise<ProfileFrame>>();
  async function local({ name, file, line }: Place, isOwn: boolean): Promise<ProfileFrame> {
    if (!isOwn) return { name, file, line, isOwn };
    const place = await sources.toLocal(file, line);
    return {
      name,
      file: place.file,
      line: place.line,
      isOwn,
      source: await sourceLine(sources, place.file, place.line),
    };
  }
  const ofService = sampled.filter(({ frames }) => !isAgentThread(frames));
  return Promise.all(
    ofService.map(async ({ count, frames: all }) => {
      const frames = all.filter((frame) => !isAgentFrame(frame)).map(asItsFunction);
      const own = ownFrames(frames, sources);
      const found = frames.map((frame, index) => {
        const key = `${own[index]} ${frame.name} ${frame.file}:${frame.line}`;
        const result = known.get(key) ?? local(frame, own[index] === true);
        known.set(key, result);
        return result;
      });
      return { count, frames: await Promise.all(found) };
    }),
  );
}

/** A comprehension's frame takes the name of the function that it is written in. */
function asItsFunction<Frame extends Place>(frame: Frame, index: number, frames: Frame[]): Frame {
  const isComprehension = ({ name }: Place) => /^<(\w+comp|genexpr)>$/.test(name);
  const outer = isComprehension(frame) ? frames.slice(index).find((each) => !isComprehension(each)) : undefined;
  return outer?.file === frame.file ? { ...frame, name: outer.name } : frame;
}
