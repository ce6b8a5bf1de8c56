import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { clusterLack, eventually, shippedRole } from "../support/kubernetes.js";
import { localsOf, Mcp, workersOf } from "../support/mcp.js";
import { about, podbreakJson } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type DeploymentService, markIn, SHOP_BUG, startDeployment } from "../support/service.js";
import { loadImages, pod, withoutPython } from "./objects.js";

/** Waits until the session holds exactly the workers that answer requests. */
async function caughtUp(mcp: Mcp, service: DeploymentService) {
  const serving = await service.ready();
  await eventually(async () => expect(await workersOf(mcp)).toEqual(serving));
}

/** Sends requests, four at a time, and gives the stop that each one caused. */
async function stopsOf(mcp: Mcp, service: DeploymentService, path: string, count: number) {
  const stops = [];
  while (stops.length < count) {
    const replies = Array.from({ length: 4 }, () => service.get(path));
    for (const _ of replies) {
      stops.push(await mcp.stop());
      await mcp.call("continue", { thread_id: stops.at(-1).thread_id });
    }
    await Promise.all(replies);
  }
  return stops;
}

const podsHit = (stops) => [...new Set(stops.map(({ instance }) => instance))].sort();

describeUnless(clusterLack, "the sample Deployment under Pod Security restricted, with the debugging Role", () => {
  let shop: DeploymentService;
  let mcp: Mcp;

  beforeAll(async () => {
    shop = await startDeployment();
    const flags = ["--kubeconfig", await shop.namespace.account(await shippedRole("debug"))];
    mcp = await Mcp.attached({ ...shop, flags });
    await mcp.call("set_breakpoint", { file: SHOP_BUG.file, line: SHOP_BUG.line });
  });
  afterAll(async () => {
    await mcp?.close();
    await shop?.stop();
  });

  async function expectEveryRequestCaught(count: number) {
    const stops = await stopsOf(mcp, shop, SHOP_BUG.path, count);
    for (const stop of stops) {
      expect(stop).toMatchObject({ file: SHOP_BUG.file, line: SHOP_BUG.line });
      expect(localsOf(stop).covered_cents).toBe("0");
    }
    expect(podsHit(stops)).toEqual(await shop.pods());
  }

  it("catches 20 of 20 requests with one breakpoint, in every pod", () => expectEveryRequestCaught(20));

  it("catches 20 of 20 requests in the new pods after a rollout", async () => {
    const before = await shop.pods();
    await shop.rollOut();
    expect((await shop.pods()).filter((name) => before.includes(name))).toEqual([]);
    await caughtUp(mcp, shop);
    await expectEveryRequestCaught(20);
  });

  it("takes in a new replica, and lets go of those that are scaled away", async () => {
    for (const replicas of [3, 1]) {
      await shop.scale(replicas);
      await caughtUp(mcp, shop);
      await expectEveryRequestCaught(4);
    }
  });

  it("has restarted no container", async () => {
    const [name] = await shop.pods();
    expect(await shop.namespace.kubectl("get", "pod", name, "-o=jsonpath={..restartCount}")).toBe("0");
  });
});

describeUnless(clusterLack, "a target whose pods differ", () => {
  const file = join(APPS.uvicorn.folder, "routes.py");
  let service: DeploymentService;

  beforeAll(async () => {
    await loadImages();
    service = await startDeployment({
      app: APPS.uvicorn,
      replicas: 1,
      podSecurity: "baseline",
      sidecars: [withoutPython("proxy")],
      pod: { shareProcessNamespace: true },
    });
  });
  afterAll(() => service?.stop());

  it("is debugged beside its sidecar, while the pods that cannot be are reported", async () => {
    const [healthy] = await service.pods();
    const labels = { app: "shop" };
    await service.namespace.apply(
      pod("pythonless", [withoutPython("main")], {}, { labels }),
      pod("unplaced", [withoutPython("main")], { nodeSelector: { pool: "none" } }, { labels }),
    );
    await service.namespace.until("pod/pythonless", ".status.phase", "Running");

    await using mcp = await Mcp.on(service);
    const { workers, notes } = await mcp.call("attach", { container: "svc/shop" });
    expect(workers).toMatchObject([{ instance: healthy }]);
    expect(notes.join("\n")).toMatch(/Using container "api"/);
    expect(notes.join("\n")).toMatch(/Left out pythonless: No Python/);
    expect(notes.join("\n")).toMatch(/Left out unplaced: .*Unschedulable/);

    await mcp.call("set_breakpoint", markIn(file, "sync"));
    expect(podsHit(await stopsOf(mcp, service, "/sync/2", 4))).toEqual([healthy]);
  });
});

describeUnless(clusterLack, "a pod whose workers changed user", () => {
  const file = join(APPS.gunicornSync.folder, "routes.py");
  const start = (podSecurity) =>
    startDeployment({
      app: APPS.gunicornSync,
      args: ["--user", "1000", "--group", "1000"],
      replicas: 1,
      podSecurity,
      pod: { securityContext: {} },
      container: { securityContext: {} },
    });
  const helpersOf = (service) =>
    service.namespace.kubectl("get", "pods", "-o=jsonpath={..ephemeralContainers[*].name}");
  const snapshot = (service, ...flags) =>
    podbreakJson(["snapshot", ...about(service), "--at", "double", "--request", "GET /sync/21", ...flags]);

  it("is refused with the real reason, and reached through one helper once that is allowed", async () => {
    await using service = await start("privileged");
    expect((await podbreakJson(["describe", ...about(service)])).instances).toMatchObject([{ way_in: "helper" }]);
    expect((await snapshot(service)).error).toMatchObject({
      code: "PTRACE_DENIED",
      message: expect.stringMatching(/not dumpable/),
      hint: expect.stringContaining("--allow-helper"),
    });
    expect(await helpersOf(service)).toBe("");

    const flags = ["--kubeconfig", await service.namespace.account(await shippedRole("debug")), "--allow-helper"];
    {
      await using mcp = await Mcp.attached({ ...service, flags });
      await caughtUp(mcp, service);
      await mcp.call("set_breakpoint", markIn(file, "double"));
      for (const stop of await stopsOf(mcp, service, "/sync/21", 4)) expect(localsOf(stop).number).toBe("21");
      await mcp.call("session_stop");
    }
    expect((await snapshot(service, "--allow-helper")).snapshots).toMatchObject([{ function: "double" }]);
    expect(await helpersOf(service)).toBe("podbreak-helper-1");
  });

  it("is refused with both reasons where Pod Security forbids the helper", async () => {
    await using service = await start("baseline");
    const reasons = /not dumpable.*violates PodSecurity "baseline/s;
    const { instances } = await podbreakJson(["describe", ...about(service)]);
    expect(instances).toMatchObject([{ way_in: null, refusal: expect.stringMatching(reasons) }]);
    const { error } = await snapshot(service, "--allow-helper");
    expect(error).toMatchObject({ code: "PTRACE_DENIED", message: expect.stringMatching(reasons) });
  });
});
