import { mention } from "../../hints.js";
import type { Instance } from "../instance.js";
import { type Container, type ContainerStatus, type Pod, statusOf } from "./pod.js";

export interface ContainerState {
  state: Instance["state"];
  /** The word in kubectl's STATUS column. */
  reason: string;
  /** The cluster's explanation of why it has not started. */
  message?: string;
}

export function stateOf(pod: Pod, container: Container): ContainerState {
  const status = statusOf(pod, container.name);
  const { running, waiting, terminated } = status?.state ?? {};
  const { phase, reason, message, conditions } = pod.status;

  // An evicted pod may keep the last status of its containers.
  if (phase === "Failed" && reason) return { state: "stopped", reason, message };
  if (running) return { state: "running", reason: "Running" };

  // A program that could not be started has logged nothing, so only this message says what is wrong.
  const end = terminated ?? status?.lastState.terminated;
  const startError = end?.reason === "StartError" ? end.message : undefined;
  if (terminated) {
    const state = restarts(pod, container, terminated.exitCode) ? "crashing" : "stopped";
    return { state, reason: exitOf(terminated), message: startError };
  }
  if (waiting?.reason === "CrashLoopBackOff" || waiting?.reason === "RunContainerError") {
    return { state: "crashing", reason: waiting.reason, message: startError };
  }

  const blocker = waiting?.reason === "PodInitializing" ? pod.status.initContainerStatuses.find(isStuck) : undefined;
  if (blocker) {
    const { terminated: exit, waiting: wait } = blocker.state;
    const cause = exit ? exitOf(exit) : wait?.reason;
    return {
      state: "pending",
      reason: `Init:${cause}`,
      message: `see its init container, with ${mention.setting("pod_container")} ${blocker.name}`,
    };
  }
  const wait = waiting ?? conditions.find(({ type, status }) => type === "PodScheduled" && status === "False");
  return { state: "pending", reason: wait?.reason ?? phase, message: wait?.message };
}

function exitOf({ reason, exitCode }: { reason?: string; exitCode: number }): string {
  return `${reason ?? "Exited"} (${exitCode})`;
}

function restarts(pod: Pod, container: Container, exitCode: number): boolean {
  if (pod.status.phase === "Succeeded" || pod.status.phase === "Failed") return false;
  const policy = container.restartPolicy ?? pod.spec.restartPolicy;
  const runsOnce = pod.spec.initContainers.includes(container) && !container.restartPolicy;
  return exitCode === 0 ? policy === "Always" && !runsOnce : policy !== "Never";
}

function isStuck({ state: { waiting, terminated } }: ContainerStatus): boolean {
  return terminated ? terminated.exitCode !== 0 : waiting !== undefined && waiting.reason !== "PodInitializing";
}
