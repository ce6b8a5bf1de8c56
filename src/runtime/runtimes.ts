import { PodbreakError } from "../errors.js";
import { docker } from "./docker/runtime.js";
import { kubernetes } from "./kubernetes/runtime.js";
import { local } from "./local/runtime.js";
import type { Runtime, RuntimeClient, RuntimeIdentity, Scope } from "./runtime.js";

export const RUNTIMES: readonly Runtime[] = [docker, kubernetes, local];

/** The runtime that a listing in this scope shows. */
export function runtimeToList(scope: Scope): Runtime {
  const { kind } = scope;
  const runtime = RUNTIMES.find((each) => (kind === undefined ? each.isDefault(scope) : each.kinds.includes(kind)));
  if (runtime) return runtime;
  throw new PodbreakError("INVALID_ARGUMENT", `No runtime lists ${kind ?? "targets here"}.`, {
    hint: `Ask for one of: ${RUNTIMES.flatMap(({ kinds }) => kinds[0] ?? []).join(", ")}.`,
  });
}

/** `onConnect` is told which engine or cluster the client is for, before anything is asked of it. */
export async function connectTo(
  runtime: Runtime,
  scope: Scope,
  onConnect?: (identity: RuntimeIdentity) => void,
): Promise<RuntimeClient<unknown>> {
  if (onConnect && runtime.identify) onConnect(await runtime.identify(scope));
  return runtime.connect(scope);
}
