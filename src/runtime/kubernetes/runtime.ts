import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { namesCluster, type Runtime } from "../runtime.js";
import { type KubernetesTarget, parseKubernetesTarget } from "./target.js";

export const kubernetes: Runtime<KubernetesTarget> = {
  name: "kubernetes",
  forms: [{ usage: "pod/NAME, deploy/NAME, sts/NAME, ds/NAME, job/NAME, svc/NAME, -l SELECTOR" }],
  kinds: ["pods", "pod", "po"],
  isDefault: namesCluster,
  parse: (text, scope) => parseKubernetesTarget(text, namesCluster(scope)),
  spell: (target) => (target.kind === "selector" ? `-l ${target.selector}` : `${target.resource}/${target.name}`),

  async cluster(scope) {
    const { context, namespace } = (await import("./kubeconfig.js")).findCluster(scope);
    return { context, namespace: scope.allNamespaces ? "*" : namespace };
  },

  async identify(scope) {
    const { context, server, namespace } = (await import("./kubeconfig.js")).findCluster(scope);
    return { context, server, namespace: scope.allNamespaces ? "*" : namespace };
  },

  connect: async (scope) => (await import("./client.js")).kubernetesClient(scope),
  doctor: {
    skip({ kubeconfig }) {
      const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = process.env;
      const isSetUp =
        kubeconfig || KUBECONFIG || KUBERNETES_SERVICE_HOST || existsSync(join(homedir(), ".kube/config"));
      return isSetUp ? undefined : "there is no kubeconfig";
    },
    found: (count) => `the cluster answers, and the namespace has ${count} pods`,
  },
};
