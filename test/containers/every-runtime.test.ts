import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { composeLack, dockerLack } from "../support/docker.js";
import { clusterLack } from "../support/kubernetes.js";
import { type Answer, localsOf, Mcp } from "../support/mcp.js";
import { about, podbreak, podbreakJson, start } from "../support/podbreak.js";
import { anyPython, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import {
  APPS,
  type Service,
  SHOP_BUG,
  startCompose,
  startContainer,
  startDeployment,
  startLocal,
} from "../support/service.js";
import { catchTwenty } from "../support/the-job.js";

const python = anyPython(WEB_MODULES);
const { file, line } = SHOP_BUG;

const RUNTIMES = [
  { name: "Docker", lack: dockerLack, replicas: 1, begin: () => startContainer({ app: APPS.shop, image: "shared" }) },
  { name: "Compose", lack: composeLack(), replicas: 2, begin: () => startCompose({ replicas: 2 }) },
  { name: "Kubernetes", lack: clusterLack, replicas: 2, begin: () => startDeployment() },
  {
    name: "this machine",
    lack: python.lack,
    replicas: 1,
    begin: () => startLocal({ app: APPS.shop, python: python.path }),
  },
];

for (const { name, lack, replicas, begin } of RUNTIMES) {
  describeUnless(lack, `the shop on ${name}`, () => {
    let service: Service;
    let workers: string[];

    beforeAll(async () => {
      service = await begin();
      workers = await service.ready();
      expect((await service.get(SHOP_BUG.path)).status).toBe(500);
      await vi.waitUntil(async () => (await service.logs()).includes("ZeroDivisionError"), 30_000);
    });
    afterAll(() => service?.stop());

    it("is described with its roles, Python, mapping and way in", async () => {
      const described = await podbreakJson(["describe", ...about(service)]);
      const roles = described.processes.map(({ kind, role }: Answer) => `${kind} ${role}`).sort();
      expect(roles).toEqual([
        ...Array(replicas).fill("gunicorn-master supervisor"),
        ...Array(2 * replicas).fill("gunicorn-worker worker"),
      ]);
      expect(described.python_version).toMatch(/^3\.\d+\.\d+/);
      expect(described.path_mappings).toEqual([{ local_root: APPS.shop.folder, remote_root: described.working_dir }]);
      expect(described.instances).toMatchObject(Array(replicas).fill({ way_in: "injector", refusal: null }));
    });

    it("has its logs read", async () => {
      const { stdout, status } = await podbreak(["logs", ...about(service)]);
      expect(status).toBe(0);
      expect(stdout).toContain(`pricing.py", line ${line}, in ${SHOP_BUG.function}`);
    });

    it("is planned, then stopped at that line and stepped from the prompt", async () => {
      const plan = await podbreakJson(["plan", ...about(service)]);
      expect([plan.inferred_endpoint, plan.targets[0].file, plan.targets[0].line]).toEqual([
        `GET ${SHOP_BUG.path}`,
        file,
        line,
      ]);

      await using prompt = await start(["attach", ...about(service), "--plan"]);
      await prompt.until(/Attached to \d workers[\s\S]*Breakpoint 1 at .*pricing.py/);
      const reply = service.get(SHOP_BUG.path);
      const shown = await prompt.until(/covered_cents += 0\n/);
      expect(shown).toMatch(new RegExp(`^> ${line} \\| +share = min`, "m"));
      expect(shown).toMatch(/Stack\n +discounted_prices .*\n +total_cents .*\n +get_order /);
      for (const command of ["covered_cents = 1000", "next", "p share * 2", "continue", "quit"]) prompt.type(command);
      await prompt.until(/^1\.0$/m);
      expect([await prompt.exited, (await reply).status]).toEqual([0, 200]);
    });

    it("stops 20 of 20 requests for an MCP client, in every worker, and keeps its workers", async () => {
      await using mcp = await Mcp.on(service);
      const [target] = (await mcp.call("breakpoint_plan", { container: service.target })).targets;
      expect((await mcp.call("attach", { container: service.target })).workers).toHaveLength(2 * replicas);
      await mcp.call("set_breakpoint", { file: target.file, line: target.line });
      const { stops, statuses } = await catchTwenty(mcp, service, SHOP_BUG.path, SHOP_BUG);
      expect(stops.map((stop) => localsOf(stop).covered_cents)).toEqual(Array(20).fill("0"));
      expect(statuses).toEqual(Array(20).fill(500));
      await mcp.call("session_stop");
      expect(await service.ready()).toEqual(workers);
    });

    it("has its failing request replayed for a snapshot", async () => {
      const { snapshots, status } = await podbreakJson(["snapshot", ...about(service), "--replay"]);
      expect([status, snapshots]).toMatchObject([0, [{ file, line, function: SHOP_BUG.function }]]);
      expect(localsOf(snapshots[0])).toMatchObject({ covered_cents: "0", categories: "['coffee', 'kitchen']" });
    });

    it("has snapshots taken of other people's requests, on every replica", async () => {
      await using snapshot = await start([
        "snapshot",
        ...about(service),
        "--at",
        `${file}:${line}`,
        "--hits",
        "4",
        "-o",
        "json",
      ]);
      await snapshot.until(/Armed/, "stderr");
      for (let request = 0; request < 4; request++) expect((await service.get("/orders/2")).status).toBe(200);
      expect(await snapshot.exited).toBe(0);
      const instances = JSON.parse(snapshot.stdout).snapshots.map(({ instance }: Answer) => instance);
      expect([instances.length, new Set(instances).size]).toEqual([4, replicas]);
    });

    it("has a port forwarded", async () => {
      const { ports_snapshot } = await podbreakJson(["describe", ...about(service)]);
      const remote = /(?:0\.0\.0\.0|127\.0\.0\.1):(\d+)/.exec(ports_snapshot)?.[1];
      await using forward = await start(["port-forward", ...about(service), `:${remote}`]);
      const address = /127\.0\.0\.1:\d+/.exec(await forward.until(/-> \d+\n/));
      const orders = await Promise.all(
        [1, 2, 3].map(async (id) => (await fetch(`http://${address}/orders/${id}`)).json()),
      );
      expect(orders).toMatchObject([{ id: 1 }, { id: 2 }, { id: 3 }]);
      forward.child.kill("SIGINT");
      expect(await forward.exited).toBe(130);
    });
  });
}
