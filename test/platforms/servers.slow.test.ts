import { expect, it, vi } from "vitest";
import { docker, dockerLack } from "../support/docker.js";
import { type Answer, Mcp } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { startContainer, workerOf } from "../support/service.js";
import { expectSnapshot, expectStop, pidOf, syncLine, workersFound } from "./debugging.js";
import { LONG_PAUSE_S, OLD_UWSGI, SERVERS, UVICORN_RELOAD, UWSGI_ROUTER } from "./servers.js";

describeUnless(dockerLack, "web servers", () => {
  for (const [name, options] of Object.entries(SERVERS)) {
    it(`${name}: its workers are found, captured and stepped, and outlive a long pause`, async () => {
      await using service = await startContainer(options);
      await using mcp = await Mcp.on(service);
      const workers = await service.ready();

      const found = await workersFound(mcp, service);
      expect(new Set(found.map(({ pid }) => pid))).toEqual(new Set(workers.map(pidOf)));
      expect(found[0].server ?? null).toBe(options.server);

      await expectSnapshot(mcp, service);

      await mcp.call("attach", { container: service.target, max_pause_s: LONG_PAUSE_S });
      await mcp.call("set_breakpoint", syncLine(service));
      await expectStop(mcp, service, async () => {
        expect((await mcp.call("step_over")).stop.line).toBe(syncLine(service).line + 1);
        expect((await mcp.call("evaluate", { expression: "result + 1" })).result).toBe("43");
        // Left there until the pause limit resumes it.
      });
      await mcp.call("session_stop");

      expect(await service.ready()).toEqual(workers);
      expect(await service.logs()).not.toMatch(/Traceback|Exception|HARAKIRI|TIMEOUT|pydev|podbreak[/>]/);
    });
  }

  it("a worker that uvicorn --reload starts gets the breakpoints", async () => {
    await using service = await startContainer({ app: UVICORN_RELOAD, image: "servers" });
    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", syncLine(service));
    const first = await expectStop(mcp, service, () => mcp.call("continue"));

    await docker("exec", "--user=0", service.name, "touch", "routes.py");
    await vi.waitFor(
      async () => {
        const [worker = ""] = await service.ready();
        expect(pidOf(worker)).not.toBe(first.pid);
        const { workers } = await mcp.call("session_status");
        expect(workers.map(({ pid }: Answer) => pid)).toEqual([pidOf(worker)]);
      },
      { timeout: 90_000, interval: 250 },
    );
    const second = await expectStop(mcp, service, () => mcp.call("continue"));
    expect(second.pid).not.toBe(first.pid);
  });

  it("harakiri still kills a slow request that is not paused", async () => {
    await using service = await startContainer({ app: UWSGI_ROUTER, image: "servers" });
    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", syncLine(service));
    await expectStop(mcp, service, () => mcp.call("continue"));
    await expect(service.get("/sleep/60").then(workerOf)).rejects.toThrow();
    expect(await service.logs()).toContain("HARAKIRI");
  });

  it.each(["idle", "busy"])(
    "uWSGI without --enable-threads is refused by name when %s, and serves on",
    async (load) => {
      await using service = await startContainer({ app: OLD_UWSGI, image: "old-servers" });
      await using mcp = await Mcp.on(service);
      const workers = await service.ready();

      // A sleeping request lets go of the GIL, so the injected thread does run.
      let settled = false;
      const keepBusy = async () => {
        while (load === "busy" && !settled) await service.get("/sleep/1");
      };
      const traffic = Promise.all([keepBusy(), keepBusy(), keepBusy()]);
      const { error } = await mcp.attempt("attach", { container: service.target });
      settled = true;
      await traffic;

      expect(error).toMatchObject({ code: "INJECTION_FAILED", details: { blocker: "uwsgi_threads" } });
      expect(error.hint).toContain("--enable-threads");
      expect(await service.ready()).toEqual(workers);
    },
  );
});
