import { text } from "node:stream/consumers";
import * as z from "zod";
import { hasCode, PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import { unlessAborted, withDeadline } from "../../waiting.js";
import type { Copy, SweptContainers } from "../instance.js";
import { saysProgramIsMissing } from "../missing-program.js";
import { pause } from "../polling.js";
import type { Api } from "./api.js";
import {
  COPY_ANNOTATION,
  COPY_MARK,
  copyManifest,
  HOOK_FOLDER,
  idleCommand,
  TRIAL_CONTAINER,
  WholePod,
} from "./copy-manifest.js";
import { execInPod } from "./exec.js";
import { podLogs } from "./logs.js";
import { type Container, isFailedWait, listPods, Pod, podRequest, statusOf } from "./pod.js";

const POLL_MS = 200;
const START_LIMIT_S = 300;
const QUOTED_LINES = 10;

const Started = z.object({ command: z.array(z.string()), cwd: z.string(), env: z.record(z.string(), z.string()) });

/** The copy is deleted when the stream is closed. If podbreak is killed it ends by itself, and `sweepCopies` deletes it. */
export async function startCopy(
  api: Api,
  original: Pod,
  container: string,
  command: readonly string[],
  signal: AbortSignal,
): Promise<Copy | undefined> {
  const [python = "python3"] = command;
  const create = copyManifest(await api.json(podRequest(original), WholePod, signal), container, python);
  // The abort signal is not passed: a pod whose name never arrives would stay.
  const { namespace } = original.metadata;
  const pod = await api.json({ namespace, resource: "pods", create }, Pod, new AbortController().signal);
  const remove = () => removePod(api, pod).catch(() => {});
  try {
    const late = () => failure(pod, `has not started after ${START_LIMIT_S} s`);
    const own = await withDeadline(START_LIMIT_S, late, signal, (limited) =>
      ownCommand(api, pod, container, python, limited),
    );
    if (!own) {
      await remove();
      return undefined;
    }
    const stream = await execInPod(api, pod, container, command, signal);
    const close = () => stream.close().finally(remove);
    return { name: pod.metadata.name, own, stream: { ...stream, close } };
  } catch (error) {
    await remove();
    throw error;
  }
}

/**
 * Deletes every copy in the namespace that has ended, whichever pod it was made from, since that may be gone by now.
 */
export async function sweepCopies(
  api: Api,
  { metadata: { namespace } }: Pod,
  signal: AbortSignal,
): Promise<SweptContainers> {
  const outcome: SweptContainers = { removed: [], remaining: [] };
  const pods = await listPods(api, { namespace }, signal).catch((error) => {
    if (hasCode(error, "FORBIDDEN")) return [];
    throw error;
  });
  for (const pod of pods.filter(({ metadata }) => COPY_ANNOTATION in metadata.annotations)) {
    const target = pod.spec.containers.find(isIdling)?.name ?? "";
    const name = `The copy ${pod.metadata.name}`;
    if (pod.status.phase === "Failed" || statusOf(pod, target)?.state.terminated) {
      await removePod(api, pod);
      outcome.removed.push(`${name}.`);
    } else {
      outcome.remaining.push(`${name}, which is deleted when its session ends.`);
    }
  }
  return outcome;
}

function isIdling({ command, env }: Container): boolean {
  return command.some((word) => word.includes(COPY_MARK)) || env.some(({ value }) => value === HOOK_FOLDER);
}

async function removePod(api: Api, pod: Pod): Promise<void> {
  await api.json({ ...podRequest(pod), remove: true }, z.unknown(), new AbortController().signal);
}

/**
 * Waits until the copy idles, and gives the command that it would have run. Undefined if the image has no such
 * interpreter.
 */
async function ownCommand(api: Api, known: Pod, container: string, python: string, signal: AbortSignal) {
  for (;;) {
    const pod = await api.json(podRequest(known), Pod, signal);
    const trial = statusOf(pod, TRIAL_CONTAINER)?.state;
    if (saysProgramIsMissing(trial?.terminated?.message ?? trial?.waiting?.message ?? "")) return undefined;
    await requireProgress(api, pod, container, signal);
    const started = statusOf(pod, container)?.state.running && (await report(api, pod, container, python, signal));
    if (started) return withoutIdleEntrypoint(started, python, trial?.terminated?.message ?? "");
    await pause(POLL_MS, signal);
  }
}

/** Undefined if the container ends before the idle entrypoint runs. */
async function report(api: Api, pod: Pod, container: string, python: string, signal: AbortSignal) {
  const stream = await execInPod(api, pod, container, idleCommand(python, "report"), signal).catch((error) => {
    if (!hasCode(error, "TARGET_NOT_RUNNING", "TARGET_NOT_FOUND")) throw error;
  });
  try {
    const answer = stream && (await unlessAborted(text(stream.stdout), signal));
    return answer ? Started.parse(JSON.parse(answer)) : undefined;
  } finally {
    await stream?.close();
  }
}

function withoutIdleEntrypoint(
  { command, cwd, env }: z.infer<typeof Started>,
  python: string,
  imagePythonPath: string,
): Copy["own"] {
  const idle = idleCommand(python, "idle");
  if (command[idle.length - 1] === idle.at(-1)) return { command: command.slice(idle.length), cwd, env };
  const { PYTHONPATH = "", ...rest } = env;
  const path = PYTHONPATH.split(":").flatMap((entry) => (entry === HOOK_FOLDER ? imagePythonPath || [] : entry));
  return { command, cwd, env: { ...rest, ...(path.length > 0 && { PYTHONPATH: path.join(":") }) } };
}

/** Throws if the container will never run the idle entrypoint. */
async function requireProgress(api: Api, pod: Pod, container: string, signal: AbortSignal): Promise<void> {
  const { initContainerStatuses, phase, reason, message } = pod.status;
  for (const { name, state } of [...initContainerStatuses, ...[statusOf(pod, container) ?? []].flat()]) {
    const { waiting, terminated } = state;
    if (waiting && isFailedWait(waiting)) {
      throw failure(pod, `cannot start ${name}: ${waiting.reason}. ${waiting.message ?? ""}`);
    }
    if (terminated && (terminated.exitCode !== 0 || name === container)) {
      const lines = [terminated.message ?? []].flat();
      for await (const line of podLogs(api, pod, name, { tail: QUOTED_LINES }, signal)) lines.push(line.text);
      const exit = `ended before any Python could be debugged: ${name} exited with code ${terminated.exitCode}.`;
      throw failure(pod, [exit, ...lines].join("\n"));
    }
  }
  if (phase === "Failed") throw failure(pod, `failed: ${reason}. ${message ?? ""}`);
}

function failure({ metadata }: Pod, what: string): PodbreakError {
  return new PodbreakError("TARGET_NOT_RUNNING", `The copy ${metadata.name} ${what}`.trim(), {
    hint:
      `It has been deleted. To debug an init container, name it with ${mention.setting("pod_container")}. ` +
      "If the image's entry point overwrites PYTHONPATH, give the pod a `command`.",
  });
}
