import { PodbreakError } from "../errors.js";
import type { Instance, Listing } from "./runtime.js";
import { parseTarget } from "./target.js";

/** Where to look for targets. */
export interface Scope {
  /** Compose's default project is the one in this folder. */
  folder: string;
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  allNamespaces?: boolean;
  /** The container in a pod. */
  container?: string;
}

/** A target, ready to be asked for today's instances again and again. */
export interface Finder {
  readonly target: string;
  find(signal: AbortSignal): Promise<Instance[]>;
}

// Each client library takes hundreds of milliseconds to load, so only the one in use is.
const docker = async (scope: Scope) => (await import("./docker/runtime.js")).dockerRuntime(scope.folder);
const kubernetes = async (scope: Scope) => (await import("./kubernetes/runtime.js")).kubernetesRuntime(scope);
const local = async () => (await import("./local/runtime.js")).localRuntime;

function meansCluster({ kubeconfig, context, namespace, allNamespaces }: Scope): boolean {
  return Boolean(kubeconfig || context || namespace || allNamespaces);
}

export async function finderFor(text: string, scope: Scope): Promise<Finder> {
  const target = parseTarget(text, meansCluster(scope));
  if (target.kind === "tcp") {
    throw new PodbreakError("INVALID_ARGUMENT", `${text} is a debugpy's address, which can only be attached to.`, {
      hint: "For logs, processes, snapshots or stacks, name its container, pod or process.",
    });
  }
  if (target.kind === "pid") {
    const runtime = await local();
    return { target: text, find: (signal) => runtime.resolve(target, signal) };
  }
  if (target.kind === "resource" || target.kind === "selector") {
    const runtime = await kubernetes(scope);
    return { target: text, find: (signal) => runtime.resolve(target, signal) };
  }
  const runtime = await docker(scope);
  return { target: text, find: (signal) => runtime.resolve(target, signal) };
}

/** Lists a cluster only when the scope names one, as with bare target names. */
export async function listTargets(scope: Scope, signal: AbortSignal, kind?: "pods" | "processes"): Promise<Listing[]> {
  if (kind === "processes") return (await local()).list(signal);
  return (await (kind === "pods" || meansCluster(scope) ? kubernetes(scope) : docker(scope))).list(signal);
}
