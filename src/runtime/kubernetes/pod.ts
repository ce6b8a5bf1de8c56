import * as z from "zod";
import type { Api, ApiRequest } from "./api.js";
import { list } from "./list.js";

export const Strings = z.record(z.string(), z.string()).default({});

export const Conditions = list(
  z.object({ type: z.string(), status: z.string(), reason: z.string().optional(), message: z.string().optional() }),
);

const Probe = z.object({
  httpGet: z.object({}).optional(),
  grpc: z.object({}).optional(),
  tcpSocket: z.object({}).optional(),
  periodSeconds: z.number().default(10),
  timeoutSeconds: z.number().default(1),
  failureThreshold: z.number().default(3),
});

const Resources = z.object({ limits: Strings }).optional();

const Container = z.object({
  name: z.string(),
  image: z.string().default(""),
  command: list(z.string()),
  args: list(z.string()),
  workingDir: z.string().optional(),
  env: list(z.object({ name: z.string(), value: z.string().optional() })),
  ports: list(z.object({ containerPort: z.number(), protocol: z.string() })),
  resources: Resources,
  livenessProbe: Probe.optional(),
  readinessProbe: Probe.optional(),
  /** `Always` makes an init container a sidecar. */
  restartPolicy: z.string().optional(),
  /** Only in an ephemeral container. */
  targetContainerName: z.string().optional(),
});

const Reason = z.object({ reason: z.string().optional(), message: z.string().optional() });
const Termination = Reason.extend({ exitCode: z.number(), containerID: z.string().optional() });

const ContainerStatus = z.object({
  name: z.string(),
  containerID: z.string().optional(),
  restartCount: z.number().default(0),
  state: z
    .object({ running: z.object({}).optional(), waiting: Reason.optional(), terminated: Termination.optional() })
    .default({}),
  lastState: z.object({ terminated: Termination.optional() }).default({}),
});

/** The parts of a pod that podbreak reads. */
export const Pod = z.object({
  metadata: z.object({
    name: z.string(),
    namespace: z.string(),
    uid: z.string(),
    deletionTimestamp: z.string().optional(),
    labels: Strings,
    annotations: Strings,
    ownerReferences: list(z.object({ kind: z.string(), name: z.string(), controller: z.boolean().optional() })),
  }),
  spec: z.object({
    containers: z.tuple([Container], Container),
    initContainers: list(Container),
    ephemeralContainers: list(Container),
    restartPolicy: z.string().default("Always"),
    resources: Resources,
    shareProcessNamespace: z.boolean().optional(),
    hostPID: z.boolean().optional(),
  }),
  status: Reason.extend({
    phase: z.string().default("Pending"),
    conditions: Conditions,
    containerStatuses: list(ContainerStatus),
    initContainerStatuses: list(ContainerStatus),
    ephemeralContainerStatuses: list(ContainerStatus),
  }),
});

export type Pod = z.infer<typeof Pod>;
export type Container = z.infer<typeof Container>;
export type ContainerStatus = z.infer<typeof ContainerStatus>;

export function statusOf({ status }: Pod, container: string): ContainerStatus | undefined {
  const all = [...status.containerStatuses, ...status.initContainerStatuses, ...status.ephemeralContainerStatuses];
  return all.find(({ name }) => name === container);
}

/** Whether a container waits because something went wrong, and not just because it is still being started. */
export function isFailedWait(waiting: ContainerStatus["state"]["waiting"]): boolean {
  return Boolean(waiting?.reason) && waiting?.reason !== "ContainerCreating" && waiting?.reason !== "PodInitializing";
}

/** The workload that controls the pod, with the kind in lower case. A Deployment stands for its ReplicaSets. */
export function ownerOf({ metadata }: Pod): { kind: string; name: string } | undefined {
  const owner = metadata.ownerReferences.find(({ controller }) => controller);
  if (!owner) return undefined;
  // A Deployment names a ReplicaSet after itself and this label, which spares us the permission to read it.
  const suffix = `-${metadata.labels["pod-template-hash"]}`;
  if (owner.kind === "ReplicaSet" && owner.name.endsWith(suffix)) {
    return { kind: "deployment", name: owner.name.slice(0, -suffix.length) };
  }
  return { kind: owner.kind.toLowerCase(), name: owner.name };
}

export function podRequest({ metadata: { namespace, name } }: Pod, subresource?: string): ApiRequest {
  return { namespace, resource: "pods", name, subresource };
}

const PodList = z.object({ items: list(Pod), metadata: z.object({ continue: z.string().optional() }) });
const PAGE_SIZE = 500;

/** The pods that are not terminating, by namespace and name. */
export async function listPods(
  api: Api,
  { namespace, selector }: { namespace: string | undefined; selector?: string },
  signal: AbortSignal,
): Promise<Pod[]> {
  const pods: Pod[] = [];
  let next: string | undefined;
  do {
    const query = { labelSelector: selector, limit: PAGE_SIZE, continue: next };
    const page = await api.json({ namespace, resource: "pods", query }, PodList, signal);
    pods.push(...page.items.filter(({ metadata }) => !metadata.deletionTimestamp));
    next = page.metadata.continue;
  } while (next);
  const key = ({ metadata }: Pod) => `${metadata.namespace}/${metadata.name}`;
  return pods.sort((a, b) => key(a).localeCompare(key(b), "en", { numeric: true }));
}
