import { hasCode, PodbreakError } from "../../errors.js";
import type { ExecStream } from "../instance.js";
import { pause } from "../polling.js";
import type { Api } from "./api.js";
import { execInPod } from "./exec.js";
import { type Container, isFailedWait, Pod, podRequest, statusOf } from "./pod.js";

const NAME_PREFIX = "podbreak-helper-";
/**
 * An ephemeral container can be neither removed nor restarted. So a helper only sleeps, each use is an exec in it, and
 * one serves until the target container exits and takes its PID namespace along.
 */
const SLEEP = ["-I", "-S", "-c", "import signal; signal.pause()", "podbreak-helper"];

const POLL_MS = 150;
const START_LIMIT_MS = 60_000;

export async function startHelper(
  api: Api,
  known: Pod,
  target: Container,
  command: readonly string[],
  signal: AbortSignal,
): Promise<ExecStream> {
  const pod = await api.json(podRequest(known), Pod, signal);
  const name = liveHelper(pod, target) ?? (await addHelper(api, pod, target, { python: command[0] }, signal));
  await untilRunning(api, pod, name, signal);
  return execInPod(api, pod, name, command, signal);
}

export async function helperRefusal(
  api: Api,
  known: Pod,
  target: Container,
  signal: AbortSignal,
): Promise<string | undefined> {
  try {
    const pod = await api.json(podRequest(known), Pod, signal);
    if (!liveHelper(pod, target)) await addHelper(api, pod, target, { dryRun: "All" }, signal);
    return undefined;
  } catch (error) {
    if (hasCode(error, "FORBIDDEN", "INVALID_ARGUMENT")) return error.message;
    throw error;
  }
}

/** Each helper that the pod has had, in a sentence. */
export function lastingHelpers(pod: Pod): string[] {
  return helpersIn(pod).map(
    ({ name }) =>
      `The ephemeral container ${name} in pod ${pod.metadata.name}. Kubernetes cannot remove it; replace the pod to be rid of it.`,
  );
}

const helpersIn = (pod: Pod) => pod.spec.ephemeralContainers.filter(({ name }) => name.startsWith(NAME_PREFIX));

/** A helper that could not start stays `waiting` for good, and has its end in `lastState`. */
function endOf(pod: Pod, helper: string) {
  const status = statusOf(pod, helper);
  return status?.state.terminated ?? status?.lastState.terminated;
}

function liveHelper(pod: Pod, target: Container): string | undefined {
  return helpersIn(pod).find(
    ({ name, targetContainerName }) => targetContainerName === target.name && !endOf(pod, name),
  )?.name;
}

async function addHelper(
  api: Api,
  pod: Pod,
  target: Container,
  { python = "python3", dryRun }: { python?: string; dryRun?: "All" },
  signal: AbortSignal,
): Promise<string> {
  // Two clients at once choose the same name, and the second patch then changes nothing.
  const name = `${NAME_PREFIX}${helpersIn(pod).length + 1}`;
  const helper = {
    name,
    image: target.image,
    imagePullPolicy: "IfNotPresent",
    targetContainerName: target.name,
    command: [python, ...SLEEP],
    securityContext: {
      // A container's setting overrides the pod's, so only admission control can refuse root here.
      runAsNonRoot: false,
      runAsUser: 0,
      runAsGroup: 0,
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      // The second capability is for reading the worker's files, whoever owns them.
      capabilities: { drop: ["ALL"], add: ["SYS_PTRACE", "DAC_OVERRIDE"] },
    },
  };
  const patch = { spec: { ephemeralContainers: [helper] } };
  await api.json({ ...podRequest(pod, "ephemeralcontainers"), query: { dryRun }, patch }, Pod, signal);
  return name;
}

async function untilRunning(api: Api, known: Pod, name: string, signal: AbortSignal): Promise<void> {
  const deadline = Date.now() + START_LIMIT_MS;
  const subject = `The helper container ${name} in pod ${known.metadata.name}`;
  const hint = `\`kubectl describe pod ${known.metadata.name} -n ${known.metadata.namespace}\` says more.`;
  for (let pod = known; Date.now() < deadline; pod = await api.json(podRequest(known), Pod, signal)) {
    const { running, waiting } = statusOf(pod, name)?.state ?? {};
    if (running) return;
    const failure = endOf(pod, name) ?? (isFailedWait(waiting) ? waiting : undefined);
    if (failure) {
      const why = [failure.reason, failure.message].filter(Boolean).join(": ");
      throw new PodbreakError("TARGET_NOT_RUNNING", `${subject} did not start: ${why}`, { hint });
    }
    await pause(POLL_MS, signal);
  }
  throw new PodbreakError("TIMEOUT", `${subject} has not started after ${START_LIMIT_MS / 1000} s.`, { hint });
}
