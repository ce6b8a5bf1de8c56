import { statSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";
import { PodbreakError } from "../../errors.js";
import type { CheckoutOptions } from "../../inspect/mapping.js";
import type { Instance } from "../../runtime/runtime.js";
import { finderFor, type Scope } from "../../runtime/runtimes.js";
import type { FleetOptions } from "../../session/fleet.js";
import type { Call } from "../pipeline/operation.js";

export const Mapping = z.strictObject({ local_root: z.string().min(1), remote_root: z.string().min(1) });
export const Port = z.int().min(1).max(65535);

/** Where to look for a target. */
export const scopeFields = {
  namespace: z.string().optional(),
  context: z.string().optional(),
};

/** The arguments that name a target and its checkout. */
export const targetFields = {
  container: z.string().describe("NAME, compose/SERVICE, pod/NAME, deploy/NAME, -l SELECTOR or pid/N"),
  ...scopeFields,
  pod_container: z.string().optional(),
  source: z.string().optional().describe("The local checkout"),
};

/** The further arguments of operations that put an agent in the workers. */
export const injectionFields = {
  pid: z.int().positive().optional().describe("Only this process"),
  python_bin: z.string().optional(),
  path_mappings: z.array(Mapping).optional(),
  allow_helper: z.boolean().optional().describe("Allow a helper container if ptrace is refused"),
};

export type TargetInput = z.infer<z.ZodObject<typeof targetFields>> & z.infer<z.ZodObject<typeof injectionFields>>;

export function scopeOf(input: Partial<TargetInput>, { settings }: Call): Scope {
  return {
    folder: resolve(settings.source, input.source ?? "."),
    kubeconfig: settings.kubeconfig,
    context: input.context ?? settings.context,
    namespace: input.namespace ?? settings.namespace,
    container: input.pod_container ?? settings.container,
  };
}

export function checkoutOf(input: Partial<TargetInput>, { settings }: Call): CheckoutOptions {
  const root = resolve(settings.source, input.source ?? ".");
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
    throw new PodbreakError("INVALID_ARGUMENT", `The checkout ${root} is not a folder.`, {
      hint: "Check --source (source).",
    });
  }
  return { root, explicit: input.path_mappings ?? settings.mappings ?? [] };
}

export function pythonBinOf(input: Partial<TargetInput>, { settings }: Call): string | undefined {
  return input.python_bin ?? settings.pythonBin;
}

/** The target's instances as they are now, running or not. */
export async function instancesOf(input: TargetInput, call: Call): Promise<Instance[]> {
  const instances = await (await finderFor(input.container, scopeOf(input, call))).find(call.signal);
  for (const note of instances.flatMap(({ notes }) => notes)) call.note(note);
  for (const { config } of instances) call.conceal(config.env);
  return instances;
}

export async function fleetOptionsOf(input: TargetInput, call: Call): Promise<FleetOptions> {
  return {
    checkout: checkoutOf(input, call),
    finder: await finderFor(input.container, scopeOf(input, call)),
    pythonBin: pythonBinOf(input, call),
    pid: input.pid,
    allowHelper: input.allow_helper ?? call.settings.allowHelper,
  };
}

/** The same for two calls that mean the same processes. */
export function keyOf(input: TargetInput, call: Call): string {
  const { context, namespace, container } = scopeOf(input, call);
  return JSON.stringify([input.container, context, namespace, container]);
}
