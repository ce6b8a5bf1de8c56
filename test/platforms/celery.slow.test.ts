import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { docker, dockerLack } from "../support/docker.js";
import { localsOf, Mcp } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { type ContainerOptions, fixture, markIn, startContainer } from "../support/service.js";
import { celeryWorker, untilCeleryIsReady } from "../support/services/celery.js";
import { workersFound } from "./debugging.js";
import { UNTITLED } from "./servers.js";

const folder = fixture("celery-tasks");
const file = join(folder, "tasks.py");
const place = markIn(file, "double");

async function startCelery(options: Partial<ContainerOptions> = {}) {
  const service = await startContainer({ app: celeryWorker(folder), image: "servers", ...options });
  const runTask = async (...args: string[]) => JSON.parse(await service.exec("python", "tasks.py", ...args));
  await untilCeleryIsReady(service).catch(async (error) => {
    await service.stop();
    throw error;
  });
  return { ...service, runTask };
}

describeUnless(dockerLack, "Celery", () => {
  it.each<[string, Partial<ContainerOptions>]>([
    ["titled", {}],
    ["untitled", { dockerfile: UNTITLED }],
    ["5.2 on Python 3.11", { image: "old-servers" }],
  ])("prefork with beat, %s: the pool is found, a task is captured, and a task stops", async (_, options) => {
    await using service = await startCelery({ ...options, args: ["--beat"] });
    await using mcp = await Mcp.on(service);
    const pool = (await workersFound(mcp, service)).map(({ pid }) => pid);
    expect(pool).toHaveLength(2);

    let captured = false;
    const capture = mcp.call("snapshot", { container: service.target, at: [`${file}:${place.line}`], timeout_s: 50 });
    void capture.catch(() => {}).finally(() => (captured = true));
    while (!captured) expect(pool).toContain((await service.runTask("plain", "5")).pid);
    expect(localsOf((await capture).snapshots[0])).toMatchObject({ label: "'task-5'" });

    // With one pool process held, the second task can only be in the other.
    await mcp.call("attach", { container: service.target });
    await mcp.call("set_breakpoint", place);
    const outcomes = Promise.all([service.runTask("plain", "1"), service.runTask("plain", "2")]);
    await vi.waitFor(async () => expect((await mcp.call("session_status")).stops).toHaveLength(2), { timeout: 90_000 });
    await mcp.call("session_stop");
    expect(new Set((await outcomes).map(({ pid }) => pid))).toEqual(new Set(pool));
  });

  it("a stopped task finishes when the container is stopped, though the pool gets no signal", async () => {
    await using service = await startCelery();
    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", place);
    service.runTask("plain", "21").catch(() => {}); // it ends with the container
    await mcp.stop();
    await docker("stop", "--time", "30", service.name);
    expect((await docker("inspect", "--format", "{{.State.ExitCode}}", service.name)).trim()).toBe("0");
    expect(await service.logs()).toMatch(/succeeded in .*'result': 42/);
  });

  it.each<[string, Partial<ContainerOptions>, string[]]>([
    ["--time-limit", { args: ["--time-limit", "6"] }, ["plain", "21"]],
    ["--soft-time-limit", { args: ["--time-limit", "300", "--soft-time-limit", "6"] }, ["plain", "21"]],
    ["the task's own limit", { args: ["--time-limit", "300"] }, ["limited", "21"]],
    ["the call's own limit", {}, ["plain", "21", "6"]],
    ["--time-limit in Celery 5.2", { args: ["--time-limit", "6"], image: "old-servers" }, ["plain", "21"]],
  ])("a stop is resumed before %s, and the reason is told", async (_, options, task) => {
    await using service = await startCelery(options);
    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", place);
    const outcome = service.runTask(...task);
    const { stop, notes } = await mcp.call("wait_for_stop", { timeout_s: 50 });
    expect(stop.resumes_in_s).toBeLessThan(6);
    expect(await outcome).toEqual({ label: "task-21", result: 42, pid: stop.pid });
    expect([...notes, ...(await mcp.call("session_status")).notes].join("\n")).toMatch(/Celery's time limit/);
    expect(await service.logs()).not.toMatch(/time limit/i);
  });

  it.each(["servers", "old-servers"] as const)(
    "--max-pause overrides the limit with a warning; the limit then ends the stop, and the next task stops (%s)",
    async (image) => {
      await using service = await startCelery({ image, args: ["--soft-time-limit", "6", "--concurrency", "1"] });
      await using mcp = await Mcp.attached(service, { max_pause_s: 120 });
      await mcp.call("set_breakpoint", place);
      const outcome = service.runTask("plain", "21");
      const { stop, notes } = await mcp.call("wait_for_stop", { timeout_s: 50 });
      expect(stop.resumes_in_s).toBeGreaterThan(6);
      expect(notes.join("\n")).toMatch(/--max-pause.*Celery/);
      expect(await outcome).toContain("SoftTimeLimitExceeded");
      expect([...notes, ...(await mcp.call("session_status")).notes].join("\n")).toContain("a signal handler raised");

      const next = service.runTask("plain", "4");
      expect(localsOf(await mcp.stop()).number).toBe("4");
      await mcp.call("session_stop");
      expect(await next).toMatchObject({ result: 8, pid: stop.pid });
    },
  );
});
