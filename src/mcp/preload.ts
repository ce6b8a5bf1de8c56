import { agentBundle } from "../agent/bundle.js";
import { packagedDebugpy } from "../agent/debugpy/find.js";
import { relayBundle } from "../link/start.js";
import { runtimeToList } from "../runtime/runtimes.js";
import type { Settings } from "../toolkit/operation.js";

/** By then a client has listed the tools, and its model has not yet chosen one. */
const DELAY_MS = 500;

/** Loads what a first attach needs while the server is idle. It contacts nothing, and leaves any error to that call. */
export function preloadSoon({ source, kubeconfig, context, namespace }: Settings): void {
  const scope = { folder: source, kubeconfig, context, namespace };
  const loads = [
    () => runtimeToList(scope).connect(scope),
    () => import("../editor/endpoint.js"),
    packagedDebugpy,
    relayBundle,
    agentBundle,
  ];
  setTimeout(() => Promise.allSettled(loads.map(async (load) => load())), DELAY_MS).unref();
}
