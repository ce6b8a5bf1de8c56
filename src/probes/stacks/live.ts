/** Reads the stacks of running workers: through the agent, and from outside where that cannot run. */

import { setTimeout as delay } from "node:timers/promises";
import { hasCode, messageOf, PodbreakError, toPodbreakError } from "../../errors.js";
import { mapInspected } from "../../inspect/mapping.js";
import { dumpThreads } from "../../outside/py-spy/dump.js";
import { withDeadline } from "../../waiting.js";
import { applicationRoots, environmentsOf, nameOf } from "../../workers/debuggee.js";
import type { FoundWorker } from "../../workers/found-worker.js";
import { TargetWorkers, type TargetWorkersOptions } from "../../workers/target-workers.js";
import { pythonFilesOf } from "../own-frames.js";
import type { Mask } from "../requests/captured.js";
import type { SecretSources } from "../waiting-probe.js";
import { fromAgent, fromOutside, type ObservedWorker, withNative } from "./observed.js";
import { maskOutside } from "./outside-secrets.js";
import { present } from "./present.js";
import type { Stacks } from "./shapes.js";

/** How long the agent first waits for the GIL, before py-spy is asked who holds it. */
const FIRST_WAIT_S = 1;
const ANSWER_S = 15;
const BETWEEN_LOOKS_MS = 300;

export interface StacksOptions extends TargetWorkersOptions {
  locals: boolean;
  native: boolean;
  all: boolean;
  masked: boolean;
  masking(sources: SecretSources): Mask;
  note(text: string): void;
}

/** Loads no debugger, and works while one is attached. */
export async function readStacks(options: StacksOptions, signal: AbortSignal): Promise<Stacks> {
  const source = new TargetWorkers({ ...options, needs: "stacks" });
  try {
    const observed = await source.visit(options.note, signal, (worker) => observe(worker, options, signal));
    return await present(observed, source.failures, options.all, options.note);
  } finally {
    await source.close();
  }
}

async function observe(worker: FoundWorker, options: StacksOptions, signal: AbortSignal): Promise<ObservedWorker> {
  const refused = (error: unknown) => {
    if (signal.aborted || !hasCode(error, "INJECTION_FAILED", "UNSUPPORTED_PYTHON", "TIMEOUT")) throw error;
    return error;
  };
  let inside = await fromInside(worker, options, signal, FIRST_WAIT_S).catch(refused);
  if (!(inside instanceof PodbreakError)) return inside;
  const outside = await fromPySpy(worker, options, inside.code !== "UNSUPPORTED_PYTHON", signal).catch(toPodbreakError);
  const isHeld =
    !(outside instanceof PodbreakError) && outside.threads.some(({ knownState }) => knownState === "holds_gil");
  if (!isHeld && inside.details.blocker === "gil") inside = await fromInside(worker, options, signal).catch(refused);
  if (!(inside instanceof PodbreakError)) return inside;
  if (outside instanceof PodbreakError) {
    const message = `${inside.message} It could not be read from outside either. ${outside.message}`;
    throw new PodbreakError(inside.code, message, { hint: outside.hint || inside.hint, details: inside.details });
  }
  const why = isHeld ? "" : ` ${inside.message}`;
  options.note(`py-spy read ${nameOf(worker)} from outside, which shows no tasks, requests or holders of locks.${why}`);
  return outside;
}

async function fromInside(
  worker: FoundWorker,
  { locals, native, masked, masking, note }: StacksOptions,
  signal: AbortSignal,
  gilWaitS?: number,
): Promise<ObservedWorker> {
  const { instance, pid } = worker;
  const debuggee = await worker.enter("stacks", signal, gilWaitS);
  const late = () =>
    new PodbreakError("TIMEOUT", `The agent in ${nameOf(worker)} did not answer.`, { hint: "It may be overloaded." });
  const answer = await withDeadline(ANSWER_S, late, signal, (due) =>
    debuggee.backend.call("stacks", { roots: applicationRoots(debuggee), with_locals: locals, masked }, due),
  );
  const raw = masking({ environments: environmentsOf([debuggee]) })(answer);
  const omitted = raw.threads.omitted + raw.tasks.omitted;
  if (omitted > 0) note(`${omitted} threads and tasks of process ${pid}, each with a rare stack, are left out.`);
  if (!raw.has_all_greenlets)
    note(`Process ${pid} has too large a heap to search for greenlets safely, so some may be left out.`);
  const missing = (error: unknown) => {
    signal.throwIfAborted();
    note(
      `The native frames of ${nameOf(worker)} are missing. ${messageOf(error)} ${toPodbreakError(error).hint}`.trim(),
    );
    return [];
  };
  const outside = native ? await dumpThreads(worker, { native }, signal).catch(missing) : [];
  const threads = raw.threads.groups.map((group) => withNative(fromAgent(group), outside));
  return { instance, pid, sources: debuggee.sources, threads, tasks: raw.tasks.groups.map(fromAgent) };
}

/** A thread that holds the GIL in both dumps is blamed for that only if the agent `wasKeptOut`. */
async function fromPySpy(
  worker: FoundWorker,
  options: StacksOptions,
  wasKeptOut: boolean,
  signal: AbortSignal,
): Promise<ObservedWorker> {
  const { instance, pid, inspection } = worker;
  const earlier = await dumpThreads(worker, {}, signal);
  await delay(BETWEEN_LOOKS_MS, undefined, { signal });
  const later = await dumpThreads(worker, options, signal).catch((error) => {
    if (!options.native || signal.aborted) throw error;
    options.note(`The native frames of ${nameOf(worker)} are missing. ${messageOf(error)}`);
    return dumpThreads(worker, { locals: options.locals }, signal);
  });
  const groups = fromOutside(earlier, later, (thread, before) =>
    wasKeptOut && thread.holdsGil && before?.holdsGil ? "holds_gil" : undefined,
  );
  const hasNative = later.some(({ frames }) => frames.some(({ native }) => native));
  if (hasNative && groups.some(({ knownState, frames }) => knownState === "holds_gil" && !frames[0]?.native)) {
    options.note(
      `The native frames of the thread that holds the GIL in ${nameOf(worker)} are missing. ` +
        "py-spy leaves out those of an interpreter that has no symbols.",
    );
  }
  const runningFiles = pythonFilesOf(later);
  const sources = await mapInspected(inspection, options.checkout, { runningFiles });
  return { instance, pid, sources, threads: maskOutside(groups, environmentsOf([worker]), options.masking), tasks: [] };
}
