import { looksLikePython } from "../python-signs.js";
import type { Listing, RuntimeClient } from "../runtime.js";
import { Api } from "./api.js";
import { configOf } from "./config.js";
import { ContainerChooser, containerNamed, likelyContainer } from "./container-choice.js";
import { podInstance } from "./instance.js";
import { type ClusterChoice, findCluster } from "./kubeconfig.js";
import { type Container, listPods, ownerOf, type Pod } from "./pod.js";
import { podsOf, requireNamespace } from "./replicas.js";
import { stateOf } from "./state.js";
import type { KubernetesTarget } from "./target.js";

export interface KubernetesOptions extends ClusterChoice {
  /** Widens `list` only: a target is always looked for in one namespace. */
  allNamespaces?: boolean;
  container?: string;
  patienceS?: number;
}

/**
 * How many connections are opened while a target is looked up. With the lookup's own, they serve the log and the exec
 * of three replicas. A further stream opens its own, which takes two more round trips.
 */
const EXPECTED_STREAMS = 5;

/** Reads nothing until its first call, so that a bad kubeconfig fails that call. */
export function kubernetesClient(options: KubernetesOptions): RuntimeClient<KubernetesTarget> {
  let connection: { api: Api; chooser: ContainerChooser } | undefined;
  let hasResolved = false;
  function connect() {
    if (!connection) {
      const api = new Api(findCluster(options), options.patienceS);
      connection = { api, chooser: new ContainerChooser(api, options.container) };
    }
    return connection;
  }

  return {
    async list(signal) {
      const { api } = connect();
      const namespace = options.allNamespaces ? undefined : api.cluster.namespace;
      const pods = await listPods(api, { namespace }, signal);
      if (namespace && pods.length === 0) await requireNamespace(api, signal);
      return pods.flatMap((pod) => {
        const container = options.container ? containerNamed(pod, options.container) : likelyContainer(pod);
        return container ? [listingOf(pod, container)] : [];
      });
    },

    async resolve(target, signal) {
      const { api, chooser } = connect();
      if (!hasResolved) api.expect(EXPECTED_STREAMS);
      hasResolved = true;
      const pods = await podsOf(api, target, signal);
      const instances = [];
      // In turn, so that what is found out about one replica serves the rest.
      for (const pod of pods) {
        const choice = await chooser.choose(pod, signal);
        if (choice) instances.push(podInstance(api, pod, choice));
      }
      if (instances.length === 0) throw chooser.notFoundIn(pods);
      return instances;
    },
  };
}

function listingOf(pod: Pod, container: Container): Listing {
  const { name, namespace, uid } = pod.metadata;
  const owner = ownerOf(pod);
  return {
    id: uid,
    name,
    namespace,
    image: container.image,
    status: stateOf(pod, container).reason,
    ports: container.ports
      .map(({ containerPort, protocol }) => `${containerPort}/${protocol.toLowerCase()}`)
      .join(", "),
    target: `pod/${name}`,
    service: owner && `${owner.kind}/${owner.name}`,
    looksLikePython: looksLikePython(configOf(container)),
  };
}
