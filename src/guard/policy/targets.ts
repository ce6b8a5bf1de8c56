import { PodbreakError } from "../../errors.js";
import type { Instance } from "../../runtime/runtime.js";
import { finderFor, type Scope } from "../../runtime/runtimes.js";
import { addressTarget, parseTarget, type Target } from "../../runtime/target.js";
import type { Policy } from "./policy.js";

/** What podbreak reaches without a runtime: a debugpy that listens, and programs that it starts on this machine. */
const UNRESOLVED = /^(tcp\/.+|local)$/;

/** One spelling for each kind of target, so that `deploy/*` covers `deployments.apps/api`. Undefined with no kind. */
export function canonicalPattern(pattern: string): string | undefined {
  if (pattern === "*" || UNRESOLVED.test(pattern)) return pattern;
  const [prefix, ...rest] = pattern.split("/");
  try {
    const target = parseTarget(pattern.startsWith("-") ? pattern : `${prefix}/1`);
    if (target.kind === "selector") return spelling(target);
    return rest.length > 0 ? spelling(target).replace(/1$/, () => rest.join("/")) : undefined;
  } catch {
    return undefined;
  }
}

/** Throws unless the policy lets a call touch the target. Nothing is run in it to find out. */
export async function admitTarget(policy: Policy, text: string, scope: Scope, signal: AbortSignal): Promise<void> {
  if (!policy.targets && !policy.namespaces && !policy.contexts) return;
  if (UNRESOLVED.test(text)) return requireListed("target", text, policy.targets);
  const target = parseTarget(text, namesCluster(scope));
  if (target.kind === "resource" || target.kind === "selector") await admitCluster(policy, scope);
  if (!policy.targets) return;
  if (target.kind !== "name" && target.kind !== "container") {
    return requireListed("target", spelling(target), policy.targets);
  }
  // Docker takes the start of an id for a name, so what counts is what the name turns out to be.
  for (const instance of await (await finderFor(text, scope)).find(signal)) {
    const isService = target.kind === "name" && !isNamed(instance, target.name);
    if (isService && isListed(`compose/${target.name}`, policy.targets)) continue;
    requireListed("target", `container/${instance.name}`, policy.targets);
  }
}

/** The context and namespace that count are those in effect, which the kubeconfig may supply. */
export async function admitCluster({ contexts, namespaces }: Policy, scope: Scope): Promise<void> {
  if (!contexts && !namespaces) return;
  const cluster = (await import("../../runtime/kubernetes/kubeconfig.js")).findCluster(scope);
  requireListed("context", cluster.context, contexts);
  requireListed("namespace", scope.allNamespaces ? "*" : cluster.namespace, namespaces);
}

export function namesCluster({ kubeconfig, context, namespace, allNamespaces }: Scope): boolean {
  return Boolean(kubeconfig || context || namespace || allNamespaces);
}

function spelling(target: Target): string {
  switch (target.kind) {
    case "resource":
      return `${target.resource}/${target.name}`;
    case "selector":
      return `-l ${target.selector}`;
    case "compose":
      return ["compose", target.project, target.service].filter(Boolean).join("/");
    case "tcp":
      return addressTarget(target.host, target.port);
    case "pid":
      return `pid/${target.pid}`;
    default:
      return `container/${target.name}`;
  }
}

function isNamed({ id, name }: Instance, text: string): boolean {
  return name === text || id.startsWith(text);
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
