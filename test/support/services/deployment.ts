import { docker, image } from "../docker.js";
import { createNamespace, manifest, type Namespace, onNode, TEST_KUBECONFIG } from "../kubernetes.js";
import { REPOSITORY } from "../lab.js";
import { APPS, commandOf } from "./apps.js";
import { appImage, CONTAINER_PORT, type ImageOptions, taggedByContent } from "./container.js";
import { insideLab, traffic } from "./http.js";
import { type Service, started } from "./shape.js";

export interface DeploymentOptions extends Partial<ImageOptions> {
  /** 2 by default. */
  replicas?: number;
  /** `restricted` by default. */
  podSecurity?: Parameters<typeof createNamespace>[0];
  /** Replaces fields of the app's container, such as `livenessProbe`. */
  container?: object;
  /** Replaces fields of the pod's spec. */
  pod?: object;
  /** Containers to list before the app's. */
  sidecars?: object[];
}

export interface DeploymentService extends Service {
  namespace: Namespace;
  /** The names of the pods that are not terminating. */
  pods(): Promise<string[]>;
  /** Returns once every worker answers. */
  scale(replicas: number): Promise<void>;
  /** Replaces every pod, and returns once every new worker answers. */
  rollOut(): Promise<void>;
}

export async function shopImage(): Promise<string> {
  const base = `BASE_IMAGE=${await image("shared")}`;
  return taggedByContent(await docker("build", "--quiet", "--force-rm", "--build-arg", base, APPS.shop.folder));
}

/** `k8s/shop.yaml` in a namespace of its own, with the sample shop or else the given app in it. */
export async function startDeployment(options: DeploymentOptions = {}): Promise<DeploymentService> {
  const { app, env = {}, replicas = 2, sidecars = [] } = options;
  const [deployment, service] = await manifest("shop.yaml");
  const { template } = deployment.spec;
  const container = {
    ...template.spec.containers[0],
    image: await onNode(await (app ? appImage({ ...options, app }) : shopImage())),
    args: app && commandOf({ ...options, app }, "0.0.0.0", CONTAINER_PORT),
    env: Object.entries(app ? { PYTHONUNBUFFERED: "1", ...env } : env).map(([name, value]) => ({ name, value })),
    ...options.container,
  };
  deployment.spec.replicas = replicas;
  template.spec = {
    ...template.spec,
    terminationGracePeriodSeconds: 1,
    containers: [...sidecars, container],
    ...options.pod,
  };

  const namespace = await createNamespace(options.podSecurity ?? "restricted");
  const { kubectl } = namespace;
  async function livePods() {
    const { items } = JSON.parse(await kubectl("get", "pods", "--selector=app=shop", "--output=json"));
    return items.filter(({ metadata }) => !metadata.deletionTimestamp);
  }
  const { workers } = app ?? APPS.shop;
  const { get, ready } = traffic(workers, async () => {
    const addresses = (await livePods()).map(({ status }) => status.podIP);
    return addresses.every(Boolean) ? addresses.map((address) => insideLab(address, CONTAINER_PORT)) : [];
  });
  async function change(action: Promise<unknown>) {
    await action;
    if (workers > 0) await kubectl("rollout", "status", "deploy/shop", "--timeout=120s");
  }

  return started(
    {
      namespace,
      target: "deploy/shop",
      flags: ["--kubeconfig", TEST_KUBECONFIG, "-n", namespace.name],
      source: app?.folder ?? REPOSITORY,
      get,
      ready,
      pods: async (): Promise<string[]> => (await livePods()).map(({ metadata }) => metadata.name),
      async scale(count: number) {
        await change(kubectl("scale", "deploy/shop", `--replicas=${count}`));
        await ready();
      },
      async rollOut() {
        await change(kubectl("rollout", "restart", "deploy/shop"));
        await ready();
      },
      logs: () => kubectl("logs", "--selector=app=shop", "--container=api", "--tail=-1"),
      stop: namespace.remove,
    },
    () => change(namespace.apply(deployment, service)),
  );
}
