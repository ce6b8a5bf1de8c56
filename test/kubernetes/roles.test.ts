import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import {
  clusterLack,
  createNamespace,
  eventually,
  type Namespace,
  type Role,
  shippedRole,
} from "../support/kubernetes.js";
import { describeUnless } from "../support/requirements.js";
import { instanceOf, loadImages, logsOf, pod, resolve, runtimeIn, signal, withPython, workload } from "./objects.js";

/** A Role as a list of `VERB GROUP/RESOURCE`, and back. */
const grantsOf = ({ rules }: Role) =>
  rules.flatMap(({ apiGroups, resources, verbs }) =>
    apiGroups.flatMap((group) => resources.flatMap((resource) => verbs.map((verb) => ({ group, resource, verb })))),
  );
const roleOf = (grants): Role => ({
  rules: grants.map(({ group, resource, verb }) => ({ apiGroups: [group], resources: [resource], verbs: [verb] })),
});

const plan = grantsOf(await shippedRole("plan"));
const debug = grantsOf(await shippedRole("debug"));

describeUnless(clusterLack, "the shipped Roles", () => {
  let namespace: Namespace;

  beforeAll(async () => {
    await loadImages();
    namespace = await createNamespace("privileged");
    const server =
      "import socket\nwith socket.create_server(('127.0.0.1', 7000)) as s:\n while 1: s.accept()[0].close()";
    await namespace.apply(
      pod("app", [withPython("main", server)], {}, { labels: { app: "app" } }),
      ...["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job"].map((kind) => workload(kind, "it", { kind })),
      {
        apiVersion: "v1",
        kind: "Service",
        metadata: { name: "it" },
        spec: { clusterIP: "None", selector: { app: "app" } },
      },
    );
    await namespace.until("pod/app", ".status.phase", "Running");
    await eventually(async () => debugging(await namespace.account(roleOf(debug))));
  });
  afterAll(() => namespace?.remove());

  /** Every request that `get`, `logs` and `plan` can make. */
  async function planning(kubeconfig: string) {
    await runtimeIn(namespace, { kubeconfig }).list(signal);
    for (const kind of ["deploy", "sts", "ds", "rs", "job", "svc"])
      await resolve(namespace, `${kind}/it`, { kubeconfig });
    const instance = await instanceOf(namespace, "pod/app", { kubeconfig });
    await logsOf(instance);
    return instance;
  }

  /** Every request that the runtime can make. */
  async function debugging(kubeconfig: string) {
    const instance = await planning(kubeconfig);
    await (await instance.exec(["true"], signal)).close();
    (await instance.dial(7000, signal)).destroy();
    // A helper that cannot start is added each time, where a live one would be reused.
    await instance.startHelper(["/no/python"], signal).catch((error) => {
      if (!/did not start/.test(error.message)) throw error;
    });
  }

  it("lets the planning Role plan, and not run anything", async () => {
    const kubeconfig = await namespace.account(roleOf(plan));
    const instance = await eventually(() => planning(kubeconfig));
    await expect(instance.exec(["true"], signal)).rejects.toThrow(/may not get pods\/exec in namespace/);
    await expect(instance.dial(7000, signal)).rejects.toThrow(/may not get pods\/portforward/);
    expect(await instance.helperRefusal(signal)).toMatch(/may not patch pods\/ephemeralcontainers/);
    await expect(runtimeIn(namespace, { kubeconfig, allNamespaces: true }).list(signal)).rejects.toThrow(
      /across namespaces/,
    );
  });

  it("lets the debugging Role run programs", async () => {
    const kubeconfig = await namespace.account(roleOf(debug));
    const instance = await eventually(() => planning(kubeconfig));
    expect(await text((await instance.exec(["echo", "in"], signal)).stdout)).toBe("in\n");
  });

  it("gives the debugging Role all that the planning Role has", () => {
    expect(debug.slice(0, plan.length)).toEqual(plan);
  });

  describe("each grant is needed, and its lack is named", () => {
    // `create` is for servers from 1.35 on, which the lab's may not be.
    it.each(debug.filter(({ verb }) => verb !== "create"))("$verb $resource", async (grant) => {
      const kubeconfig = await namespace.account(roleOf(debug.filter((other) => other !== grant)));
      const work = debug.indexOf(grant) < plan.length ? planning : debugging;
      const { verb, resource } = grant;
      await eventually(() =>
        expect(work(kubeconfig)).rejects.toMatchObject({ code: "FORBIDDEN", details: { verb, resource } }),
      );
    });
  });
});
