import { statSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";
import { PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import { Inspections } from "../../inspect/inspections.js";
import type { CheckoutOptions } from "../../inspect/mapping.js";
import type { Instance } from "../../runtime/instance.js";
import type { Scope } from "../../runtime/runtime.js";
import type { Target } from "../../runtime/target.js";
import type { TargetWorkersOptions } from "../../workers/target-workers.js";
import type { Call } from "../operation.js";
import type { SessionEntry } from "../sessions.js";
import { string } from "../tags.js";

export const Mapping = z.strictObject({ local_root: string("local_path").min(1), remote_root: string("place").min(1) });
export const Port = z.int().min(1).max(65535);

/** Where to look for a target. */
export const scopeFields = {
  namespace: string("scope").optional(),
  context: string("scope").optional().describe("In the kubeconfig"),
};

/** The arguments that name a target and its checkout. */
export const targetFields = {
  container: string("target").describe("Such as compose/api, deploy/api or pid/7"),
  ...scopeFields,
  pod_container: string("scope").optional(),
  source: string("local_path").optional().describe("The checkout"),
};

export const pythonField = { python_bin: string("interpreter").optional() };
export const mappingsField = { path_mappings: z.array(Mapping).optional() };

/** The further arguments of operations that put an agent in the workers. */
export const injectionFields = {
  pid: z.int().positive().optional().describe("Only this process"),
  ...pythonField,
  ...mappingsField,
  allow_helper: z.boolean().optional().describe("If ptrace is refused"),
};

export const PID_OPTION = ["--pid <pid>", "only this process"] as const;

export type TargetInput = z.infer<z.ZodObject<typeof targetFields>> & z.infer<z.ZodObject<typeof injectionFields>>;

/** For an operation whose schema lets the target be left out, where this call needs one. */
export function withTarget<Input extends Partial<TargetInput>>(input: Input): Input & TargetInput {
  const { container } = input;
  if (container !== undefined) return { ...input, container };
  throw new PodbreakError("INVALID_ARGUMENT", `${mention.argument("container")} is missing.`, {
    hint: "Name a target, such as compose/api.",
  });
}

export function scopeOf(
  input: Partial<TargetInput> & { all_namespaces?: boolean; kind?: string },
  { settings }: Call,
): Scope {
  return {
    folder: resolve(settings.source, input.source ?? "."),
    kubeconfig: settings.kubeconfig,
    context: input.context ?? settings.context,
    namespace: input.namespace ?? settings.namespace,
    container: input.pod_container ?? settings.container,
    allNamespaces: input.all_namespaces,
    kind: input.kind,
    patienceS: settings.patienceS,
  };
}

export function checkoutOf(input: Partial<TargetInput>, { settings }: Call): CheckoutOptions {
  const root = resolve(settings.source, input.source ?? ".");
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
    throw new PodbreakError("INVALID_ARGUMENT", `The checkout ${root} is not a folder.`, {
      hint: `Check ${mention.setting("source")}.`,
    });
  }
  return { root, explicit: input.path_mappings ?? settings.mappings ?? [] };
}

export function pythonBinOf(input: Partial<TargetInput>, { settings }: Call): string | undefined {
  return input.python_bin ?? settings.pythonBin;
}

export function targetOf(input: TargetInput, call: Call): Target {
  return call.target(input.container, scopeOf(input, call));
}

/** The target's instances as they are now, running or not. */
export async function instancesOf(input: TargetInput, call: Call): Promise<Instance[]> {
  const instances = await targetOf(input, call).find(call.signal);
  for (const note of instances.flatMap(({ notes }) => notes)) call.note(note);
  for (const { config } of instances) call.conceal(config.env);
  return instances;
}

/** One of the target's instances: a running one, if there is any. */
export async function oneInstanceOf(input: TargetInput, call: Call): Promise<Instance> {
  const instances = await instancesOf(input, call);
  const instance = instances.find(({ state }) => state === "running") ?? instances[0];
  if (!instance) throw new Error("A target resolved to no instance.");
  return instance;
}

/** The inspections that a plan shares with the operation that acts on it, so that each relay is started once. */
export function inspectionsFor(input: Partial<TargetInput>, call: Call): Inspections {
  return new Inspections(pythonBinOf(input, call), call.signal);
}

export function workersOptionsOf(input: TargetInput, call: Call): TargetWorkersOptions {
  return {
    checkout: checkoutOf(input, call),
    target: targetOf(input, call),
    pythonBin: pythonBinOf(input, call),
    pid: input.pid,
    allowHelper: allowsHelper(input, call),
  };
}

/** If podbreak was started with helper containers ruled out, no argument can allow one. */
function allowsHelper({ allow_helper }: TargetInput, { settings, note }: Call): boolean | undefined {
  if (settings.allowHelper !== false) return allow_helper ?? settings.allowHelper;
  if (allow_helper) note("allow_helper was ignored, since podbreak was started with helper containers ruled out.");
  return false;
}

/** The open sessions on the target. */
export function sessionsOn(input: TargetInput, call: Call): SessionEntry[] {
  return call.sessions.all.filter(({ key }) => key === targetOf(input, call).key);
}
