import { join } from "node:path";
import { expect, it } from "vitest";
import { TestEditor } from "../editor/client.js";
import { dockerLack } from "../support/docker.js";
import { Mcp } from "../support/mcp.js";
import { start } from "../support/podbreak.js";
import { anyPython, everyPython, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import {
  APPS,
  type App,
  lineOf,
  type Service,
  SHOP_BUG,
  startContainer,
  startLocal,
  workerOf,
} from "../support/service.js";
import { freePort } from "../support/services/local.js";
import { listening, stockDebugpy } from "./debugpy.js";

const python = anyPython(WEB_MODULES);
const PATIENTLY = { timeout: 120_000, interval: 300 };

async function local(app: App, path = python.path, ...flags: string[]) {
  const port = await freePort();
  const env = { PYTHONPATH: await stockDebugpy() };
  const service = await startLocal({ app: listening(app, port, ...flags), python: path, env });
  return Object.assign(service, { address: `tcp/127.0.0.1:${port}`, debugpyPort: port });
}

/** The options of a container that can import debugpy. */
const withDebugpy = async () => ({
  env: { PYTHONPATH: "/opt/debugger" },
  runFlags: [`--volume=${await stockDebugpy()}:/opt/debugger:ro`],
});

async function inContainer(app: App, ...flags: string[]) {
  return startContainer({ app: listening(app, 5678, ...flags), ...(await withDebugpy()) });
}

/** Stops a request in each of two sync workers at once. */
async function expectBothWorkersToStop(service: Service, mcp: Mcp) {
  await mcp.call("set_breakpoint", { function: "double" });
  const replies = [service.get("/sync/1"), service.get("/sync/2")];
  await expect.poll(async () => (await mcp.call("session_status")).stops, PATIENTLY).toHaveLength(2);
  await mcp.call("session_stop");
  expect(new Set((await Promise.all(replies)).map(workerOf)).size).toBe(2);
}

describeUnless(dockerLack, "a container that was started with debugpy", () => {
  it("has each worker debugged through its unpublished listener, and its log files read", async () => {
    await using service = await inContainer(APPS.gunicornSync, "--log-to", "/tmp/logs");
    await using mcp = await Mcp.attached(service, { port: await freePort() });
    expect(await mcp.call("session_status")).toMatchObject({
      workers: [{ way_in: "listener" }, { way_in: "listener" }],
      path_mappings: [{ local_root: service.source, remote_root: "/app" }],
    });
    await expectBothWorkersToStop(service, mcp);

    const plant =
      'import os; os.symlink("/app/routes.py", "/tmp/logs/debugpy.link.log"); open("/tmp/logs/other.log", "w")';
    await service.exec("python", "-c", plant);
    const { log_dir, files, logs } = await mcp.call("debugpy_logs", { container: service.target, tail: 5 });
    expect(log_dir).toBe("/tmp/logs");
    expect(files).toContainEqual(expect.stringMatching(/debugpy\.adapter-\d+\.log$/));
    expect(files.join() + logs).not.toMatch(/link\.log|other\.log/);
  });

  it("is found when the code calls debugpy.listen(), and stops in an installed module", async () => {
    const serve =
      "import debugpy, uvicorn; debugpy.listen(5678); uvicorn.run('routes:app', host='{host}', port={port})";
    await using service = await startContainer({
      app: { ...APPS.uvicorn, command: ["python", "-c", serve] },
      path: "/usr/local/lib/python3.12/site-packages",
      dockerfile: ["WORKDIR /"],
      ...(await withDebugpy()),
    });
    await using mcp = await Mcp.attached(service, { breakpoints: ["double"] });
    const reply = service.get("/async/2");
    expect(await mcp.stop()).toMatchObject({ function: "double", file: join(service.source, "routes.py") });
    expect((await mcp.call("session_status")).workers).toMatchObject([{ way_in: "listener" }]);
    await mcp.call("continue");
    expect((await reply).status).toBe(200);
  });

  it("stops in an installed package", async () => {
    await using service = await startContainer({
      app: listening(APPS.shop, 5678),
      dockerfile: ["RUN mv shop /usr/local/lib/python3.12/site-packages/"],
      ...(await withDebugpy()),
    });
    await using mcp = await Mcp.attached(service, { breakpoints: [`${SHOP_BUG.file}:${SHOP_BUG.line}`] });
    const reply = service.get(SHOP_BUG.path);
    expect(await mcp.stop()).toMatchObject({ file: SHOP_BUG.file, line: SHOP_BUG.line });
    await mcp.call("continue");
    expect((await reply).status).toBe(500);
  });

  it("stops in start-up code when it waits for a client", async () => {
    await using service = await inContainer({ ...APPS.stdlib, workers: 0 }, "--wait-for-client");
    await using mcp = await Mcp.on(service);
    const listens = async () =>
      (await mcp.attempt("status", { container: service.target, port: 5678 })).debugpy_listening;
    await expect.poll(listens, PATIENTLY).toBe(true);
    await mcp.call("attach", {
      container: service.target,
      port: await freePort(),
      breakpoints: ['routes.py:"import json"'],
    });
    expect(await mcp.stop()).toMatchObject({ function: "<module>", file: join(service.source, "routes.py") });
  });
});

describeUnless(python.lack, "a server that was started with debugpy", () => {
  it("has its workers join a session on its address", async () => {
    await using service = await local(APPS.gunicornSync);
    await using mcp = await Mcp.on(service);
    await mcp.call("attach", { container: service.address, port: await freePort() });
    await expect.poll(async () => (await mcp.call("session_status")).workers, PATIENTLY).toHaveLength(3);
    await expectBothWorkersToStop(service, mcp);
  });

  it("answers a stopped request when podbreak is killed, and can be attached to again", async () => {
    await using service = await local(APPS.stdlib);
    await using killed = await Mcp.attached(service, { breakpoints: ["double"] });
    const reply = service.get("/sync/1");
    await killed.stop();
    process.kill(killed.pid, "SIGKILL");
    expect((await reply).status).toBe(200);
    await using mcp = await Mcp.attached(service);
    expect((await service.get("/sync/1")).status).toBe(200);
    expect((await mcp.call("session_status")).stops).toEqual([]);
  });

  it("gets to its workers after waiting for a client", async () => {
    await using service = await local({ ...APPS.gunicornSync, workers: 0 }, python.path, "--wait-for-client");
    await using mcp = await Mcp.on(service);
    await expect
      .poll(async () => (await mcp.call("connect", { port: service.debugpyPort })).listening, PATIENTLY)
      .toBe(true);
    await mcp.call("attach", { container: service.target, port: await freePort() });
    const workers = async () => (await mcp.call("session_status")).workers;
    await expect.poll(workers, PATIENTLY).toMatchObject([{ way_in: "listener" }, { way_in: "listener" }]);
  });

  it("waits on for the editor's breakpoints, and ends the command when it exits", async () => {
    await using service = await local({ ...APPS.stdlib, workers: 0 }, python.path, "--wait-for-client");
    await using mcp = await Mcp.on(service);
    await expect
      .poll(async () => (await mcp.call("connect", { port: service.debugpyPort })).listening, PATIENTLY)
      .toBe(true);
    await using cli = await start([
      "attach",
      service.address,
      "--source",
      service.source,
      "--listen",
      "0",
      "-o",
      "json",
    ]);
    const file = join(service.source, "routes.py");
    const line = lineOf(file, "import json");
    await using editor = await TestEditor.connect(JSON.parse(await cli.until(/\n/)).port, { [file]: [{ line }] });
    expect((await editor.stopped()).top).toMatchObject({ name: "<module>", line });
    await service.stop();
    await editor.event("terminated");
    expect(await cli.exited).toBe(0);
  });
});

for (const { version, path, lack } of everyPython().filter(({ version }) => ["3.10", "3.14"].includes(version))) {
  describeUnless(lack, `a listening debugpy on Python ${version}`, () => {
    it("stops, steps and pauses", async () => {
      await using service = await local(APPS.stdlib, path);
      await using mcp = await Mcp.on(service);
      await mcp.call("attach", { container: service.address, port: await freePort(), breakpoints: ["sync_handler"] });
      const reply = service.get("/sync/3");
      const { line } = await mcp.stop();
      expect((await mcp.call("step_over")).stop.line).toBe(line + 1);
      await mcp.call("continue");
      expect((await reply).status).toBe(200);
      expect((await mcp.call("pause")).stop).toMatchObject({ reason: "pause" });
      await mcp.call("continue");
      expect((await service.get("/health")).status).toBe(200);
    });
  });
}
