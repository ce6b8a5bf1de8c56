import { afterAll, beforeAll, expect, it } from "vitest";
import {
  clusterLack,
  createNamespace,
  eventually,
  type Namespace,
  onNode,
  TEST_KUBECONFIG,
} from "../support/kubernetes.js";
import { localsOf, Mcp } from "../support/mcp.js";
import { podbreakJson } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { crashingImage, SERVICE } from "./crashing-image.js";
import { mark } from "./launching.js";

describeUnless(clusterLack, "a pod", () => {
  let namespace: Namespace;
  const flags = () => ["--source", SERVICE, "--kubeconfig", TEST_KUBECONFIG, "-n", namespace.name];
  const pods = async () => JSON.parse(await namespace.kubectl("get", "pods", "--output=json")).items;
  const copies = async () => (await pods()).filter(({ metadata }) => metadata.name.includes("-podbreak-"));

  beforeAll(async () => {
    namespace = await createNamespace("restricted");
    const image = await onNode(await crashingImage());
    const container = {
      name: "api",
      image,
      imagePullPolicy: "Never",
      env: [{ name: "DATABASE", value: "db" }],
      securityContext: {
        allowPrivilegeEscalation: false,
        readOnlyRootFilesystem: true,
        capabilities: { drop: ["ALL"] },
      },
    };
    const securityContext = { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: "RuntimeDefault" } };
    const pod = (name: string, fields: object, spec: object = {}) => ({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name, labels: { app: "shop" } },
      spec: { securityContext, terminationGracePeriodSeconds: 0, containers: [{ ...container, ...fields }], ...spec },
    });
    const livenessProbe = { httpGet: { path: "/", port: 8000 }, periodSeconds: 1, failureThreshold: 1 };
    const scratch = { volumes: [{ name: "tmp", emptyDir: {} }] };
    const volumeMounts = [{ name: "tmp", mountPath: "/tmp" }];
    await namespace.apply(
      pod("by-image", { livenessProbe, volumeMounts }, scratch),
      pod("by-command", { livenessProbe, command: ["env", "DATABASE=$(DATABASE)-own"], args: ["python", "app.py"] }),
      pod("by-init", {}, { initContainers: [{ ...container, name: "migrate", command: ["python", "app.py"] }] }),
      pod("healthy", { command: ["python", "-c", "import signal; signal.pause()"] }),
    );
    await namespace.until("pod/healthy", ".status.phase", "Running");
  });
  afterAll(() => namespace.remove());

  it.each([
    ["by-image", undefined, "db-primary"],
    ["by-command", undefined, "db-own"],
    ["by-init", "migrate", "db"],
  ])(
    "that crashes is stopped at the crash, in a copy with no labels or probes: %s",
    async (name, pod_container, host) => {
      await using mcp = await Mcp.start(flags());
      const { stop } = await mcp.call("launch", { container: `pod/${name}`, pod_container, copy: true, wait_s: 50 });
      expect(stop).toMatchObject(mark("service/app.py", "crash"));
      expect(localsOf(stop)).toEqual({ address: `'${host}.internal'` });
      const [{ metadata, spec }] = await copies();
      expect(metadata.labels).toBeUndefined();
      expect(JSON.stringify(spec)).not.toContain("Probe");

      await mcp.call("session_stop");
      expect(await copies()).toEqual([]);
    },
  );

  it("that is running runs a module", async () => {
    const { stop } = await podbreakJson(["run", "--in", "pod/healthy", "-m", "app", ...flags()]);
    expect(stop).toMatchObject({ ...mark("service/app.py", "crash"), instance: "healthy" });
  });

  it("has its copy end when podbreak is killed, and cleanup deletes that", async () => {
    await using mcp = await Mcp.start(flags());
    await mcp.call("launch", { container: "pod/by-command", copy: true });
    process.kill(mcp.pid, "SIGKILL");
    await eventually(async () => expect((await copies())[0].status.phase).toBe("Failed"));
    const { removed } = await podbreakJson(["cleanup", "pod/by-command", ...flags()]);
    expect(removed).toEqual([expect.stringContaining("by-command-podbreak-")]);
    expect(await copies()).toEqual([]);
  });
});
