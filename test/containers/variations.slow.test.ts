import { expect, it } from "vitest";
import { docker, dockerLack } from "../support/docker.js";
import { type Answer, Mcp } from "../support/mcp.js";
import { about, podbreakJson } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type ContainerOptions, SHOP_BUG, startContainer } from "../support/service.js";
import { mark } from "../support/situations.js";
import { catchTwenty } from "../support/the-job.js";

const DROPS_ROOT: Partial<ContainerOptions> = {
  user: "0:0",
  caps: "default",
  args: ["--user", "1000", "--group", "1000"],
};
const INSTALL = `RUN python -c "import shutil, sysconfig; shutil.copytree('shop', sysconfig.get_path('purelib') + '/shop')"`;

const VARIATIONS: [string, ContainerOptions][] = [
  ["a single uvicorn as PID 1, on a static Python", { app: APPS.uvicorn, image: "static" }],
  [
    "Flask under gunicorn's sync workers, on a shared libpython",
    { app: APPS.gunicornSync, image: "shared", args: ["--timeout", "6"] },
  ],
  [
    "Flask under gunicorn's gthread workers, on a Python that is not position-independent",
    { app: APPS.gunicornThreads, image: "non-pie" },
  ],
];

describeUnless(dockerLack, "planning and stopping in other containers", () => {
  it.each(VARIATIONS)("works for %s", async (_, options) => {
    await using service = await startContainer(options);
    await service.get("/fail");
    await expect.poll(() => service.logs(), { timeout: 30_000 }).toContain("ZeroDivisionError");
    await using mcp = await Mcp.attached(service, { apply_plan: true });
    const { statuses } = await catchTwenty(mcp, service, "/fail", mark("fail", options.app));
    expect(statuses).toEqual(Array(20).fill(500));
  });

  it("works for gunicorn --user through a helper container, which is gone afterwards", async () => {
    await using service = await startContainer({ app: APPS.gunicornUvicorn, ...DROPS_ROOT });
    const id = (await docker("inspect", "--format={{.Id}}", service.name)).trim();
    const helpers = () => docker("ps", "--all", "--quiet", `--filter=label=podbreak.helper=${id}`);
    expect((await podbreakJson(["describe", ...about(service)])).instances).toMatchObject([{ way_in: "helper" }]);
    await service.get("/fail");
    await expect.poll(() => service.logs(), { timeout: 30_000 }).toContain("ZeroDivisionError");

    await using mcp = await Mcp.on(service);
    const refused = await mcp.attempt("attach", { container: service.target, allow_helper: false });
    expect(refused.error).toMatchObject({
      code: "PTRACE_DENIED",
      details: { ways: [{ blocker: "not_dumpable" }, { way: "helper" }] },
    });
    expect(await helpers()).toBe("");

    const { workers } = await mcp.call("attach", { container: service.target, apply_plan: true });
    expect(workers.map(({ way_in }: Answer) => way_in)).toEqual(["helper", "helper"]);
    await catchTwenty(mcp, service, "/fail", mark("fail", APPS.gunicornUvicorn));
    expect(await helpers()).not.toBe("");
    process.kill(mcp.pid, "SIGKILL");
    await expect.poll(helpers, { timeout: 30_000 }).toBe("");
  });

  it("works for an app that runs from site-packages, with an unused copy in /app", async () => {
    await using service = await startContainer({ app: APPS.shop, dockerfile: [INSTALL, "WORKDIR /srv"] });
    await service.get(SHOP_BUG.path);
    await expect.poll(() => service.logs(), { timeout: 30_000 }).toContain("site-packages/shop/pricing.py");
    await using mcp = await Mcp.attached(service, { apply_plan: true });
    const { stops } = await catchTwenty(mcp, service, SHOP_BUG.path, SHOP_BUG);
    expect(stops[0].frames.map(({ name }: Answer) => name)).toEqual([SHOP_BUG.function, "total_cents", "get_order"]);
  });
});
