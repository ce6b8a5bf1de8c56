import * as z from "zod";
import { PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";

/** What was asked of the cluster, in RBAC's words. */
export interface Attempt {
  verb: string;
  resource: string;
  /** Unset for a request across all namespaces. */
  namespace?: string;
  context: string;
}

const Status = z.object({ message: z.string() });

/** The message of a Kubernetes `Status` object, or else the text itself, as a proxy or the kubelet may send it. */
export function statusMessage(body: string): string {
  try {
    return Status.parse(JSON.parse(body)).message;
  } catch {
    return body.trim().slice(0, 500);
  }
}

export const LAST_RUN_HINT = `${mention.operation("breakpoint_plan")} and ${mention.operation("logs")} still work, from its last run.`;

const MISSING_PERMISSION = /User "(?<user>.*?)" cannot (?<verb>\S+) resource "(?<resource>.+?)"/;
const ADMISSION_DENIAL = /denied (the )?request|violates PodSecurity/;
const NOT_RUNNING = [
  // The API server and the kubelet
  /is waiting to start|container not found|not have a host assigned|completed pod|is terminated|is not available/,
  // containerd and CRI-O
  /in a stopped (state|container)|no running task|CONTAINER_EXITED|container is not created or running/,
];
const NODE_UNREACHABLE = /error dialing backend|error sending request/;

/**
 * The API server accepts an exec before it asks the node, and a pod reads `Running` for a while after its container
 * has exited. So these refusals come in the stream's closing status, beside complaints about the program itself.
 */
export function lateRefusal(pod: string, message: string): PodbreakError | undefined {
  if (NOT_RUNNING.some((pattern) => pattern.test(message))) {
    return new PodbreakError("TARGET_NOT_RUNNING", `The container in pod ${pod} has just exited.`, {
      hint: LAST_RUN_HINT,
      details: { reason: message },
    });
  }
  if (!NODE_UNREACHABLE.test(message)) return undefined;
  return new PodbreakError("RUNTIME_UNREACHABLE", `The API server cannot reach the node of pod ${pod}: ${message}`, {
    hint: "Try again. If it goes on, check the node.",
  });
}

/** Turns an API server's answer other than success into a coded error. */
export function refusal(attempt: Attempt, status: number, body: string): PodbreakError {
  const { context, namespace } = attempt;
  const message = statusMessage(body);
  const missing = MISSING_PERMISSION.exec(message)?.groups;
  // The server may need another verb than ours: from 1.35, an exec takes `create` as well as `get`.
  const { verb = attempt.verb, resource = attempt.resource, user } = missing ?? {};
  const where = namespace ? `in namespace "${namespace}"` : "across namespaces";
  const details = { verb, resource, namespace, context, status };
  const error = (code: PodbreakError["code"], text: string, hint: string) =>
    new PodbreakError(code, text, { hint, details });

  if (status === 401) {
    return error("FORBIDDEN", `The cluster rejected the credentials of context "${context}".`, "Log in again.");
  }
  if (missing) {
    return error(
      "FORBIDDEN",
      `${user} may not ${verb} ${resource} ${where}.`,
      `Ask for a Role with the verb "${verb}" on "${resource}". podbreak's k8s/roles/ has the least that it needs.`,
    );
  }
  if (status === 403 || ADMISSION_DENIAL.test(message)) {
    const hint = "A policy of the cluster forbids it. Its administrator can grant an exception.";
    return error("FORBIDDEN", `The cluster refused to ${verb} ${resource} ${where}: ${message}`, hint);
  }
  if (NOT_RUNNING.some((pattern) => pattern.test(message))) {
    return error("TARGET_NOT_RUNNING", `The container is not running: ${message}`, "`kubectl describe pod` says why.");
  }
  if (status === 404) {
    const hint = `Check ${mention.setting("namespace")} and ${mention.setting("context")}. ${mention.operation("list_containers", "all_namespaces")} lists targets.`;
    return error("TARGET_NOT_FOUND", `${message} ${where} of context "${context}".`, hint);
  }
  if (status === 400 || status === 422) {
    return error("INVALID_ARGUMENT", `Cannot ${verb} ${resource}: ${message}`, "Check the target and the options.");
  }
  return error(
    "RUNTIME_UNREACHABLE",
    `The cluster failed to ${verb} ${resource} (HTTP ${status}): ${message}`,
    "Try again. If it goes on, check the API server and the pod's node.",
  );
}
