import { kubernetesClient } from "../../src/runtime/kubernetes/client.js";
import { parseKubernetesTarget } from "../../src/runtime/kubernetes/target.js";
import { docker, image } from "../support/docker.js";
import { type Namespace, onNode, TEST_KUBECONFIG } from "../support/kubernetes.js";

export const signal = new AbortController().signal;

export const PLAIN_IMAGE = "podbreak-test/plain";

/** Copies the images that these containers use to the node. */
export async function loadImages() {
  // Under its own name, the image would count as a sign of Python.
  await docker("tag", await image("no-python"), PLAIN_IMAGE);
  await onNode(PLAIN_IMAGE);
  await onNode(await image("shared"));
}

export const withoutPython = (name: string, script = "exec sleep infinity") => ({
  name,
  image: PLAIN_IMAGE,
  imagePullPolicy: "Never",
  command: ["sh", "-c", script],
});

/** Nothing in its spec gives Python away, as when the image alone holds the command. */
export const withPython = (name: string, code = "import signal; signal.pause()") => ({
  name,
  image: "podbreak-lab/shared",
  imagePullPolicy: "Never",
  command: ["sh", "-c", 'exec $SNAKE -u -c "$CODE"'],
  env: [
    { name: "SNAKE", value: "/usr/local/bin/pytho?3" },
    { name: "CODE", value: code },
  ],
});

const podSpec = (containers: object[], spec = {}) => ({
  containers,
  terminationGracePeriodSeconds: 0,
  automountServiceAccountToken: false,
  ...spec,
});

export const pod = (name: string, containers: object[], spec = {}, metadata = {}) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, ...metadata },
  spec: podSpec(containers, spec),
});

/** Its pods fit no node, so they cost nothing. */
export function workload(kind: string, name: string, labels: object, spec = {}) {
  const job = kind === "Job";
  const unplaced = { nodeSelector: { pool: "none" }, ...(job && { restartPolicy: "Never" }) };
  return {
    apiVersion: job ? "batch/v1" : "apps/v1",
    kind,
    metadata: { name },
    spec: {
      ...(!job && { selector: { matchLabels: labels } }),
      // A DaemonSet makes a pod only for a node that fits.
      template: { metadata: { labels }, spec: podSpec([withoutPython("main")], kind === "DaemonSet" ? {} : unplaced) },
      ...spec,
    },
  };
}

export const runtimeIn = ({ name }: Pick<Namespace, "name">, options = {}) =>
  kubernetesClient({ kubeconfig: TEST_KUBECONFIG, namespace: name, ...options });

export const resolve = async (namespace: Pick<Namespace, "name">, target: string, options = {}) =>
  runtimeIn(namespace, options).resolve(parseKubernetesTarget(target, true), signal);

export const instanceOf = async (namespace: Namespace, target: string, options = {}) =>
  (await resolve(namespace, target, options))[0];

export async function logsOf(instance, options = {}) {
  const lines = [];
  for await (const line of instance.logs(options, signal)) lines.push(line);
  return lines;
}
