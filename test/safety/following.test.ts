import { expect, it } from "vitest";
import { composeLack, docker, dockerLack } from "../support/docker.js";
import { Mcp, workersOf } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, SHOP_BUG, startCompose, startContainer } from "../support/service.js";
import { mark } from "../support/situations.js";
import { catchTwenty } from "../support/the-job.js";

const PATIENTLY = { timeout: 60_000, interval: 100 };

describeUnless(dockerLack, "a session follows a container", () => {
  it("when --max-requests replaces its worker, and when it restarts", async () => {
    const app = { ...APPS.gunicornSync, workers: 1 };
    await using service = await startContainer({ app, args: ["--workers", "1", "--max-requests", "10"] });
    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", mark("sync", app));
    async function stoppedPid() {
      const reply = service.get("/sync/1");
      const { pid } = await mcp.stop();
      await mcp.call("continue");
      expect((await reply).status).toBe(200);
      return pid;
    }

    const first = await stoppedPid();
    while ((await service.get("/health")).headers["x-worker-pid"] === String(first));
    await expect
      .poll(async () => (await workersOf(mcp)).filter((worker) => !worker.endsWith(`/${first}`)), PATIENTLY)
      .toHaveLength(1);
    expect(await stoppedPid()).not.toBe(first);

    const held = service.get("/sync/1").catch(() => {});
    await mcp.stop();
    await docker("kill", service.name);
    await held;
    await expect
      .poll(() => mcp.call("session_status"), PATIENTLY)
      .toMatchObject({ connected: false, workers: [], stops: [] });
    await docker("start", service.name);
    await service.ready();
    await expect.poll(() => workersOf(mcp), PATIENTLY).toHaveLength(1);
    await stoppedPid();
  });
});

describeUnless(composeLack(), "a session follows a Compose service", () => {
  it("when it is scaled up and down", async () => {
    await using service = await startCompose();
    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", { file: SHOP_BUG.file, line: SHOP_BUG.line });
    await service.scale(2);
    await expect.poll(() => workersOf(mcp), PATIENTLY).toHaveLength(4);
    await catchTwenty(mcp, service, SHOP_BUG.path, SHOP_BUG);
    await service.scale(1);
    await expect.poll(() => workersOf(mcp), PATIENTLY).toHaveLength(2);
  });
});
