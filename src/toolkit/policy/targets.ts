import { PodbreakError } from "../../errors.js";
import type { ClusterNames } from "../../runtime/runtime.js";
import { parseTarget, type Target } from "../../runtime/target.js";
import type { Policy } from "./policy.js";

/** What podbreak reaches without a runtime: a debugpy that listens, and programs that it starts on this machine. */
const UNRESOLVED = /^(tcp\/.+|local)$/;

/** One spelling for each kind of target, so that `deploy/*` covers `deployments.apps/api`. Undefined with no kind. */
export function canonicalPattern(pattern: string): string | undefined {
  if (pattern === "*" || UNRESOLVED.test(pattern)) return pattern;
  const [prefix, ...rest] = pattern.split("/");
  const spell = (text: string) => parseTarget(text, { folder: "." }).spelling;
  try {
    if (pattern.startsWith("-")) return spell(pattern);
    return rest.length > 0 ? spell(`${prefix}/1`).replace(/1$/, () => rest.join("/")) : undefined;
  } catch {
    return undefined;
  }
}

/** Throws unless the policy lets a call touch the target. Nothing is run in it to find out. */
export async function admitTarget(policy: Policy, target: Target, signal: AbortSignal): Promise<void> {
  await admitCluster(policy, target.cluster);
  const { targets } = policy;
  if (!targets) return;
  if (!target.instanceNames) return admitName(policy, target.spelling);
  for (const names of (await target.find(signal)).map(target.instanceNames)) {
    if (!names.some((name) => isListed(name, targets))) admitName(policy, names[0] ?? target.spelling);
  }
}

export function admitName({ targets }: Policy, name: string): void {
  requireListed("target", name, targets);
}

/** The context and namespace that count are those in effect, which the kubeconfig may supply. */
export async function admitCluster(
  { contexts, namespaces }: Policy,
  find: () => Promise<ClusterNames | undefined>,
): Promise<void> {
  const cluster = (contexts || namespaces) && (await find());
  if (!cluster) return;
  requireListed("context", cluster.context, contexts);
  requireListed("namespace", cluster.namespace, namespaces);
}

function isListed(name: string, patterns: readonly string[]): boolean {
  const literal = (text: string) => text.replace(/[^\w]/g, "\\$&");
  return patterns.some((pattern) => new RegExp(`^${pattern.split("*").map(literal).join(".*")}$`).test(name));
}

function requireListed(kind: string, name: string, patterns: readonly string[] | undefined): void {
  if (!patterns || isListed(name, patterns)) return;
  throw new PodbreakError("POLICY_DENIED", `The policy does not allow the ${kind} ${name}.`, {
    hint: patterns.length > 0 ? `It allows: ${patterns.join(", ")}.` : `It allows no ${kind}.`,
    details: { [kind]: name, allowed: patterns },
  });
}
