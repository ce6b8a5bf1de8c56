import { expect, it } from "vitest";
import { docker, dockerLack } from "../support/docker.js";
import { Mcp } from "../support/mcp.js";
import { anyPython, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type App, startContainer, startLocal } from "../support/service.js";
import { mark } from "../support/situations.js";

const python = anyPython(WEB_MODULES);

describeUnless(python.lack, "SIGTERM during a stop", () => {
  it.each<[string, App, string]>([
    ["uvicorn's event loop", APPS.uvicorn, "/async/21"],
    ["uvicorn's thread pool", APPS.uvicorn, "/sync/21"],
    ["a sync worker of gunicorn", APPS.gunicornSync, "/sync/21"],
    ["a thread of gunicorn", APPS.gunicornThreads, "/sync/21"],
  ])("resumes %s, and the server drains", async (_, app, path) => {
    await using service = await startLocal({ app, python: python.path });
    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", mark("double", app));
    await mcp.call("set_breakpoint", mark("double-return", app));
    const reply = service.get(path);
    await mcp.stop();
    process.kill(service.pid, "SIGTERM");
    expect(JSON.parse((await reply).body).result).toBe(42);
    await expect.poll(service.logs, { timeout: 30_000 }).toMatch(/Finished server process|Shutting down: Master/);
    expect((await mcp.call("session_status")).notes.join()).toContain("the service is shutting down");
  });

  it("is handled as usual once the stop is over", async () => {
    await using service = await startLocal({ app: APPS.uvicorn, python: python.path });
    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", mark("double", APPS.uvicorn));
    const reply = service.get("/async/21");
    await mcp.stop();
    await mcp.call("session_stop");
    await reply;
    process.kill(service.pid, "SIGTERM");
    await expect.poll(service.logs, { timeout: 30_000 }).toContain("Finished server process");
  });
});

describeUnless(dockerLack, "`docker stop` during a stop", () => {
  it("lets the request finish, and the container exits by itself", async () => {
    await using service = await startContainer({ app: APPS.gunicornUvicorn });
    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", mark("double", APPS.gunicornUvicorn));
    const reply = service.get("/async/21");
    await mcp.stop();
    await docker("stop", "--time", "20", service.name);
    expect(JSON.parse((await reply).body).result).toBe(42);
    expect((await docker("inspect", "--format", "{{.State.ExitCode}}", service.name)).trim()).toBe("0");
  });
});
