import { PodbreakError } from "../../errors.js";
import type { Instance } from "../instance.js";
import type { Api } from "./api.js";
import { configOf, limitsOf } from "./config.js";
import type { Choice } from "./container-choice.js";
import { startCopy, sweepCopies } from "./copy.js";
import { execInPod } from "./exec.js";
import { helperRefusal, lastingHelpers, startHelper } from "./helper.js";
import { podLogs } from "./logs.js";
import { type Pod, statusOf } from "./pod.js";
import { dialPod } from "./port-forward.js";
import { LAST_RUN_HINT } from "./refusal.js";
import { stateOf } from "./state.js";
import { whenStopping } from "./stopping.js";

export function podInstance(api: Api, pod: Pod, { container, note }: Choice): Instance {
  const { name, namespace, uid } = pod.metadata;
  const { state, reason, message } = stateOf(pod, container);
  const status = message ? `${reason}: ${message}` : reason;
  const notRunning = () =>
    new PodbreakError("TARGET_NOT_RUNNING", `Pod ${name} is not running (${status}).`, {
      hint:
        state === "pending"
          ? `\`kubectl describe pod ${name} -n ${namespace}\` says what it waits for.`
          : LAST_RUN_HINT,
      details: { state, reason },
    });
  const whileRunning = <Result>(action: () => Promise<Result>) =>
    state === "running" ? action() : Promise.reject(notRunning());
  const runId = statusOf(pod, container.name)?.containerID;

  return {
    id: runId?.replace(/^.*:\/\//, "") ?? `${uid}/${container.name}`,
    name,
    state,
    status,
    config: {
      ...configOf(container),
      limits: limitsOf(pod, container),
      ownsPid1: !pod.spec.shareProcessNamespace && !pod.spec.hostPID,
    },
    notes: note ? [note] : [],
    restartsLog: true,
    helperStays: true,
    helperSharesLimit: true,
    async *logs(options, signal) {
      // For a pod with no node, the API server would answer with an empty log.
      if (state === "pending" && !runId) throw notRunning();
      yield* podLogs(api, pod, container.name, options, signal);
    },
    exec: (command, signal) => whileRunning(() => execInPod(api, pod, container.name, command, signal)),
    dial: (port, signal) => whileRunning(() => dialPod(api, pod, port, signal)),
    startHelper: (command, signal) => whileRunning(() => startHelper(api, pod, container, command, signal)),
    startCopy: (command, signal) => startCopy(api, pod, container.name, command, signal),
    async sweepHelpers(signal) {
      const { removed, remaining } = await sweepCopies(api, pod, signal);
      return { removed, remaining: [...remaining, ...lastingHelpers(pod)] };
    },
    whenStopping: (signal) => whenStopping(api, pod, signal),
    helperRefusal: (signal) => helperRefusal(api, pod, container, signal),
  };
}
