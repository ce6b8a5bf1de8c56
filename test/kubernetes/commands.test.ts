import { readFile, realpath, symlink } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { run } from "../support/command.js";
import { testFolder } from "../support/folders.js";
import { clusterLack, eventually, shippedRole, TEST_KUBECONFIG } from "../support/kubernetes.js";
import { REPOSITORY } from "../support/lab.js";
import { about, executable, podbreakJson, start } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type DeploymentService, fixture, markIn, SHOP_BUG, startDeployment } from "../support/service.js";
import { loadImages, pod, withoutPython } from "./objects.js";

const addressOf = async (forward) => `http://${(await forward.until(/127\.0\.0\.1:\d+ /)).trim().split(" ").at(-1)}`;

describeUnless(clusterLack, "the command line on a cluster", () => {
  let shop: DeploymentService;
  let planner: string;

  beforeAll(async () => {
    await loadImages();
    shop = await startDeployment({ replicas: 1, podSecurity: "privileged" });
    planner = await shop.namespace.account(await shippedRole("plan"));
    await shop.namespace.apply(pod("unplaced", [withoutPython("main")], { nodeSelector: { pool: "none" } }));
    await shop.get(SHOP_BUG.path);
    await eventually(async () => expect(await shop.logs()).toContain("ZeroDivisionError"));
  });
  afterAll(() => shop?.stop());

  it("plans a running pod under the planning Role", async () => {
    const plan = await podbreakJson(["plan", "deploy/shop", "--kubeconfig", planner]);
    expect(plan.inferred_endpoint).toBe(`GET ${SHOP_BUG.path}`);
    expect(plan.targets[0]).toMatchObject({ file: SHOP_BUG.file, line: SHOP_BUG.line });
  });

  it("works as a kubectl plugin", async () => {
    const folder = testFolder();
    await symlink(await executable(), join(folder, "kubectl-podbreak"));
    const env = { PATH: `${folder}${delimiter}${process.env.PATH}` };
    const output = await run(["kubectl", "podbreak", "snapshot", ...about(shop), "--replay"], { env });
    expect(output).toMatch(/covered_cents\W+0/);
  });

  it("forwards a port through the API server", async () => {
    await using forward = await start(["port-forward", ...about(shop), ":8000"]);
    const address = await addressOf(forward);
    const replies = await Promise.all([1, 7].map((id) => fetch(`${address}/orders/${id}`)));
    expect(replies.map(({ status }) => status)).toEqual([200, 500]);
  });

  it("says so when a forwarded port is closed", async () => {
    await using forward = await start(["port-forward", ...about(shop), ":8001"]);
    await expect(fetch(await addressOf(forward))).rejects.toThrow();
    expect(await forward.until(/refused/, "stderr")).toContain("Cannot reach port 8001");
  });

  it("runs inside a pod, on its service account", async () => {
    const { namespace } = shop;
    const account = JSON.parse(await readFile(planner, "utf8")).users[0].name;
    const server = new URL(await namespace.kubectl("config", "view", "-o=jsonpath={.clusters[0].cluster.server}"));
    const node = await realpath(process.execPath);
    const shared = Object.entries({ node, libraries: "/usr/lib", repository: REPOSITORY });
    const main = {
      ...withoutPython("main"),
      command: [node, await executable(), "plan", "deploy/shop", "--source", REPOSITORY, "-o", "json"],
      env: [
        // With no kube-proxy, the cluster's own address for the API server leads nowhere.
        { name: "KUBERNETES_SERVICE_HOST", value: server.hostname },
        { name: "KUBERNETES_SERVICE_PORT", value: server.port },
      ],
      volumeMounts: shared.map(([name, mountPath]) => ({ name, mountPath, readOnly: true })),
    };
    await namespace.apply(
      pod("inside", [main], {
        hostNetwork: true,
        restartPolicy: "Never",
        serviceAccountName: account,
        automountServiceAccountToken: true,
        volumes: shared.map(([name, path]) => ({ name, hostPath: { path } })),
      }),
    );
    await namespace.kubectl("wait", "pod/inside", "--for=jsonpath={..terminated.reason}", "--timeout=80s");
    const output = await namespace.kubectl("logs", "inside");
    expect(output).toContain('"ok": true');
    expect(output).toContain(`"line": ${SHOP_BUG.line}`);
  });

  it.each([
    [
      "a wrong context",
      () => ["deploy/shop", ...shop.flags, "--context", "prod"],
      "INVALID_ARGUMENT",
      /no context "prod"/,
    ],
    [
      "a wrong namespace",
      () => ["deploy/shop", "--kubeconfig", TEST_KUBECONFIG, "-n", "nowhere"],
      "TARGET_NOT_FOUND",
      /no namespace/,
    ],
    ["a pending pod", () => ["pod/unplaced", ...shop.flags], "TARGET_NOT_RUNNING", /Unschedulable/],
    ["a missing permission", () => ["deploy/shop", "--kubeconfig", planner], "FORBIDDEN", /may not get pods\/exec/],
  ])("answers %s with a code and a hint", async (_, args, code, message) => {
    const { error, status } = await podbreakJson(["stacks", ...args()]);
    expect(error).toMatchObject({ code, message: expect.stringMatching(message), hint: expect.stringMatching(/\w/) });
    expect(status).not.toBe(0);
  });
});

describeUnless(clusterLack, "a pod in CrashLoopBackOff", () => {
  it("is planned under the planning Role, and not attached to", async () => {
    const folder = fixture("missing-setting");
    const command = APPS.gunicornSync.command.map((word) => word.replace("routes:", "main:"));
    await using service = await startDeployment({ app: { folder, command, workers: 0 }, replicas: 1 });
    const planner = await service.namespace.account(await shippedRole("plan"));
    const [name] = await eventually(async () => {
      const pods = await service.pods();
      expect(pods).toHaveLength(1);
      return pods;
    });
    await service.namespace.until(
      `pod/${name}`,
      ".status.containerStatuses[0].state.waiting.reason",
      "CrashLoopBackOff",
    );

    const { targets } = await podbreakJson(["plan", service.target, "--source", folder, "--kubeconfig", planner]);
    const file = join(folder, "settings.py");
    expect(targets[0]).toMatchObject(markIn(file, "fail"));
    // For a moment in each round, the container does run.
    await eventually(async () => {
      const { error } = await podbreakJson(["stacks", ...about(service)]);
      expect(error).toMatchObject({ code: "TARGET_NOT_RUNNING", message: expect.stringMatching(/CrashLoop|Error/) });
    });
  });
});
