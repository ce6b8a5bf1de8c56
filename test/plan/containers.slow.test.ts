import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { docker, dockerLack } from "../support/docker.js";
import { copyOfFolder, folderWith, testFolder } from "../support/folders.js";
import { clusterLack, eventually } from "../support/kubernetes.js";
import { Mcp } from "../support/mcp.js";
import { about, podbreak, podbreakJson } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type ContainerService, fixture, markIn, startContainer, startDeployment } from "../support/service.js";

const app = APPS.gunicornSync;
const ROUTES = join(app.folder, "routes.py");
const FAIL = markIn(ROUTES, "fail").line;

/** A copy of the checkout, with `routes.py` edited. */
function checkoutWith(edit: (text: string) => string): string {
  const root = copyOfFolder(app.folder);
  writeFileSync(join(root, "routes.py"), edit(readFileSync(ROUTES, "utf8")));
  return root;
}

/** Sets a breakpoint, sends the failing request, and gives what podbreak said. */
async function stopAt(service: ContainerService, source: string, place: { file: string; line: number }) {
  await using mcp = await Mcp.attached({ ...service, source });
  const breakpoint = await mcp.call("set_breakpoint", { file: place.file, line: place.line });
  const reply = service.get("/fail");
  const stop = await mcp.stop();
  await mcp.call("session_stop");
  await reply;
  return { breakpoint, stop };
}

describeUnless(dockerLack, "plans and paths in a running container", () => {
  let service: ContainerService;
  const plan = (source: string) => podbreakJson(["plan", ...about({ ...service, source })]);

  beforeAll(async () => {
    // The code is loaded through a link: /current leads to /app.
    const dockerfile = [`RUN ["python", "-c", "import os; os.symlink('/app', '/current')"]`, "WORKDIR /"];
    service = await startContainer({
      app,
      dockerfile,
      args: ["--config", "/app/gunicorn.conf.py", "--pythonpath", "/current"],
    });
    await service.get("/fail");
  });
  afterAll(() => service?.stop());

  it("binds in code that is loaded through a link, from a Windows checkout, with no drift", async () => {
    const source = checkoutWith((text) => `\ufeff${text.replaceAll("\n", "\r\n")}`);
    const { targets, notes, inferred_endpoint } = await plan(source);
    const place = { file: join(source, "routes.py"), line: FAIL };
    expect([notes, inferred_endpoint]).toEqual([[], "GET /fail"]);
    expect(targets[0]).toMatchObject({ ...place, remote_file: "/current/routes.py" });
    expect((await stopAt(service, source, targets[0])).stop).toMatchObject(place);
  });

  it("stops on the same statement, and warns, when five lines were added locally", async () => {
    const source = checkoutWith((text) => "import sys\n".repeat(5) + text);
    const { targets, notes } = await plan(source);
    expect(targets[0]).toMatchObject({ line: FAIL + 5, statement: expect.stringContaining("total / parts") });
    expect(notes.join()).toContain("differs");
    expect((await stopAt(service, source, targets[0])).stop).toMatchObject({ line: FAIL + 5, function: "divide" });
    const added = await podbreakJson(["snapshot", ...about({ ...service, source }), "--at", "routes.py:3"]);
    expect(added.error.code).toBe("SOURCE_DRIFT");
  });

  it("names the container's line, which can be set, when the failing line was changed locally", async () => {
    const source = checkoutWith((text) => text.replace("total / parts", "total / (parts or 1)"));
    const { targets } = await plan(source);
    expect(targets[0]).toMatchObject({ file: "/current/routes.py", line: FAIL });
    expect((await stopAt(service, source, targets[0])).stop.function).toBe("divide");
  });

  it("says which line a breakpoint on a comment bound to", async () => {
    const source = checkoutWith((text) => text.replace("    return total /", "    # shares\n    return total /"));
    const { breakpoint, stop } = await stopAt(service, source, { file: "routes.py", line: FAIL });
    expect([breakpoint.line, stop.line]).toEqual([FAIL + 1, FAIL + 1]);
  });

  it("uses the container's source and paths when there is no checkout", async () => {
    const source = testFolder();
    const { targets } = await plan(source);
    expect(targets[0]).toMatchObject({ file: "/current/routes.py", line: FAIL });
    expect(targets[1]).toMatchObject({ function: "fail", breakpoint_kind: "route" });
    expect((await stopAt(service, source, targets[0])).stop.line).toBe(FAIL);
  });

  it("gives the same line from the saved log, and offers no tool that reads one", async () => {
    const { stdout } = await podbreak(["plan", "--logs", "-"], { cwd: app.folder, input: await service.logs() });
    expect(stdout).toMatch(new RegExp(`^ZeroDivisionError.*\\n  GET /fail.*\\n\\n1\\. routes\\.py:${FAIL} in divide`));
    await using mcp = await Mcp.on(service);
    const refused = await mcp.attempt("breakpoint_plan", { container: service.target, file: ROUTES });
    expect(refused.error.code).toBe("INVALID_ARGUMENT");
  });
});

describeUnless(dockerLack, "plans for other containers", () => {
  it("plans a crashed container from its logs", async () => {
    const folder = fixture("missing-setting");
    await using crashed = await startContainer({ app: { folder, command: ["python", "main.py"], workers: 0 } });
    await docker("wait", crashed.name);
    const { targets, notes, failures } = await podbreakJson(["plan", ...about(crashed)]);
    const file = join(folder, "settings.py");
    expect(targets[0]).toMatchObject({ ...markIn(file, "fail"), remote_file: "/app/settings.py" });
    expect(failures[0].summary).toBe("KeyError: 'DATABASE_URL'");
    expect(notes.join()).toMatch(/is not running.*`podbreak run --copy` runs its command again/);
  });

  it("binds in the installed copy, not in the unused one in /app", async () => {
    const install =
      "import shutil, sysconfig; shutil.copytree('/app/src/shop', sysconfig.get_path('purelib') + '/shop')";
    const folder = folderWith({
      "src/shop/__init__.py": "",
      "src/shop/routes.py": readFileSync(ROUTES),
      "gunicorn.conf.py": readFileSync(join(app.folder, "gunicorn.conf.py")),
    });
    const command = app.command.map((word) => word.replace("routes:app", "shop.routes:app"));
    await using service = await startContainer({
      app: { ...app, folder, command },
      dockerfile: [`RUN ["python", "-c", "${install}"]`],
    });
    const place = { file: join(folder, "src/shop/routes.py"), line: FAIL };
    expect((await stopAt(service, folder, place)).stop).toMatchObject(place);
    const { targets } = await podbreakJson(["plan", ...about(service)]);
    expect(targets[0]).toMatchObject({ ...place, remote_file: expect.stringContaining("site-packages/shop/") });
  });
});

describeUnless(clusterLack, "plans on a cluster", () => {
  it("reads the run before a restart when the current log shows no failure", async () => {
    const folder = fixture("missing-setting");
    const crashOnce =
      "import os, time; time.sleep(600) if os.path.exists('/state/ran') else (os.mkdir('/state/ran'), __import__('main'))";
    await using service = await startDeployment({
      app: { folder, command: ["python", "-c", crashOnce], workers: 0 },
      replicas: 1,
      container: {
        volumeMounts: [{ name: "state", mountPath: "/state" }],
        livenessProbe: undefined,
        readinessProbe: undefined,
        startupProbe: undefined,
      },
      pod: { volumes: [{ name: "state", emptyDir: {} }] },
    });
    const status = "--output=jsonpath={.items[0].status.containerStatuses[0]['restartCount','ready']}";
    await eventually(async () => expect(await service.namespace.kubectl("get", "pods", status)).toBe("1 true"));
    const { targets, notes } = await podbreakJson(["plan", ...about(service)]);
    expect(targets[0].file).toBe(join(folder, "settings.py"));
    expect(notes.join()).toContain("before the last restart");
  });
});
