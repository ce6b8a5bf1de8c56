import { partsOf } from "../runtime.js";

export type KubernetesResource = "pod" | "deployment" | "statefulset" | "daemonset" | "replicaset" | "job" | "service";

export type KubernetesTarget =
  { kind: "resource"; resource: KubernetesResource; name: string } | { kind: "selector"; selector: string };

/** kubectl's spellings of each resource. */
const SPELLINGS: Record<KubernetesResource, readonly string[]> = {
  pod: ["po", "pod", "pods"],
  deployment: ["deploy", "deployment", "deployments"],
  statefulset: ["sts", "statefulset", "statefulsets"],
  daemonset: ["ds", "daemonset", "daemonsets"],
  replicaset: ["rs", "replicaset", "replicasets"],
  job: ["job", "jobs"],
  service: ["svc", "service", "services"],
};

/** Undefined if the text names nothing in a cluster. A bare name means a pod only with `takesBareName`. */
export function parseKubernetesTarget(text: string, takesBareName: boolean): KubernetesTarget | undefined {
  const selector = /^(?:-l|--selector)[ =]\s*(\S.*)$/.exec(text)?.[1];
  if (selector) return { kind: "selector", selector };
  const [prefix, name, ...rest] = partsOf(text);
  if (prefix === undefined || rest.length > 0) return undefined;
  if (name === undefined) return takesBareName ? { kind: "resource", resource: "pod", name: prefix } : undefined;
  const resource = resourceSpelt(prefix);
  return resource && { kind: "resource", resource, name };
}

/** Takes `deploy`, `Deployment` and `deployments.v1.apps` alike. */
function resourceSpelt(prefix: string): KubernetesResource | undefined {
  const word = prefix.toLowerCase().replace(/(\.v1)?\.(apps|batch)$/, "");
  // Object.keys loses the key type.
  return (Object.keys(SPELLINGS) as KubernetesResource[]).find((resource) => SPELLINGS[resource].includes(word));
}
