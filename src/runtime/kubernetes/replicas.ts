import * as z from "zod";
import { hasCode, PodbreakError } from "../../errors.js";
import type { Api, ApiRequest } from "./api.js";
import { Conditions, listPods, ownerOf, Pod, Strings } from "./pod.js";
import type { KubernetesResource, KubernetesTarget } from "./target.js";

const GROUPS: Record<KubernetesResource, ApiRequest["group"]> = {
  pod: undefined,
  service: undefined,
  deployment: "apps",
  statefulset: "apps",
  daemonset: "apps",
  replicaset: "apps",
  job: "batch",
};

const Requirement = z.object({
  key: z.string(),
  operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist"]),
  values: z.array(z.string()).default([]),
});

const Service = z.object({ spec: z.object({ selector: Strings }) });
const Workload = z.object({
  spec: z.object({
    replicas: z.number().optional(),
    selector: z.object({ matchLabels: Strings, matchExpressions: z.array(Requirement).default([]) }),
  }),
  status: z.object({ conditions: Conditions }),
});

/** The target's pods that are not terminating; never empty. */
export async function podsOf(api: Api, target: KubernetesTarget, signal: AbortSignal): Promise<Pod[]> {
  try {
    return target.kind === "selector"
      ? await selected(api, target.selector, signal)
      : await named(api, target.resource, target.name, signal);
  } catch (error) {
    if (hasCode(error, "TARGET_NOT_FOUND")) await requireNamespace(api, signal);
    throw error;
  }
}

/** Throws if the namespace does not exist. Few users may read namespaces, so any other failure is ignored. */
export async function requireNamespace(api: Api, signal: AbortSignal): Promise<void> {
  const { namespace, context } = api.cluster;
  await api.json({ resource: "namespaces", name: namespace }, z.object({}), signal).catch((error: unknown) => {
    if (!hasCode(error, "TARGET_NOT_FOUND")) return;
    throw new PodbreakError("TARGET_NOT_FOUND", `There is no namespace "${namespace}" in context "${context}".`, {
      hint: error.hint,
      details: { namespace, context },
    });
  });
}

async function selected(api: Api, selector: string, signal: AbortSignal): Promise<Pod[]> {
  const { namespace } = api.cluster;
  const pods = await listPods(api, { namespace, selector }, signal);
  if (pods.length > 0) return pods;
  throw new PodbreakError("TARGET_NOT_FOUND", `No pod in namespace "${namespace}" matches ${selector}.`, {
    hint: `\`kubectl get pods --show-labels -n ${namespace}\` shows what there is.`,
  });
}

async function named(api: Api, kind: KubernetesResource, name: string, signal: AbortSignal): Promise<Pod[]> {
  const { namespace } = api.cluster;
  const request = { group: GROUPS[kind], namespace, resource: `${kind}s`, name };
  const notRunning = (why: string) =>
    new PodbreakError("TARGET_NOT_RUNNING", `${kind}/${name} in namespace "${namespace}" ${why}`, {
      hint: `\`kubectl describe ${kind}/${name} -n ${namespace}\` says more.`,
    });

  if (kind === "pod") {
    const pod = await api.json(request, Pod, signal);
    if (pod.metadata.deletionTimestamp) throw notRunning("is terminating.");
    return [pod];
  }

  if (kind === "service") {
    const selector = selectorText((await api.json(request, Service, signal)).spec.selector);
    if (!selector) {
      throw new PodbreakError("INVALID_ARGUMENT", `service/${name} has no selector, so it has no pods of its own.`, {
        hint: "Name the workload or the pod instead.",
      });
    }
    const pods = await listPods(api, { namespace, selector }, signal);
    if (pods.length === 0) throw notRunning(`has no pods: none matches ${selector}.`);
    return pods;
  }

  const { spec, status } = await api.json(request, Workload, signal);
  const selector = selectorText(spec.selector.matchLabels, spec.selector.matchExpressions);
  // Selectors may overlap: a canary usually carries all the labels of the main Deployment.
  const pods = (await listPods(api, { namespace, selector }, signal)).filter((pod) => isOwnedBy(pod, kind, name));
  if (pods.length > 0) return pods;
  const failure = status.conditions.find(({ type }) => type === "ReplicaFailure")?.message;
  throw notRunning(failure ? `has no pods: ${failure}` : spec.replicas === 0 ? "is scaled to 0." : "has no pods.");
}

function isOwnedBy(pod: Pod, kind: KubernetesResource, name: string): boolean {
  return [ownerOf(pod), ...pod.metadata.ownerReferences].some(
    (owner) => owner?.kind.toLowerCase() === kind && owner.name === name,
  );
}

function selectorText(labels: Record<string, string>, requirements: z.infer<typeof Requirement>[] = []): string {
  const terms = requirements.map(({ key, operator, values }) => {
    if (operator === "Exists") return key;
    return operator === "DoesNotExist" ? `!${key}` : `${key} ${operator.toLowerCase()} (${values.join(",")})`;
  });
  return [...Object.entries(labels).map(([key, value]) => `${key}=${value}`), ...terms].join(",");
}
