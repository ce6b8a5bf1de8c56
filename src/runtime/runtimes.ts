import { PodbreakError } from "../errors.js";
import { docker } from "./docker/runtime.js";
import { kubernetes } from "./kubernetes/runtime.js";
import { local } from "./local/runtime.js";
import type { Listing, Runtime, Scope } from "./runtime.js";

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

export async function listTargets(scope: Scope, signal: AbortSignal): Promise<Listing[]> {
  return (await runtimeToList(scope).connect(scope)).list(signal);
}
