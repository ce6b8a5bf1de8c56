import { describe, expect, it, vi } from "vitest";
import { GRAMMAR } from "../../src/cli/grammar/derive.js";
import { terminalWords } from "../../src/cli/vocabulary.js";
import { probeWarnings as markedWarnings, pauseLimits } from "../../src/debugger/pause-limit.js";
import { worded } from "../../src/hints.js";
import type { HealthProbe } from "../../src/runtime/instance.js";
import { dockerLack } from "../support/docker.js";
import { clusterLack } from "../support/kubernetes.js";
import { localsOf, Mcp } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, startContainer, startDeployment } from "../support/service.js";
import { mark } from "../support/situations.js";

const probeWarnings: typeof markedWarnings = (...args) => worded(markedWarnings(...args), terminalWords(GRAMMAR));

describe("the pause limit", () => {
  const probe: HealthProbe = { kind: "liveness", handler: "http", periodS: 10, timeoutS: 1, failureThreshold: 3 };

  it("is 70% of the least time in which a liveness probe can fail", () => {
    expect(pauseLimits([probe], undefined)).toMatchObject({ max_pause: 600, explicit: false, probe: { limit: 14.7 } });
    expect(pauseLimits([{ ...probe, failureThreshold: 1 }], undefined).probe?.limit).toBe(0.7);
    expect(pauseLimits([{ ...probe, periodS: 1, timeoutS: 10 }], undefined).probe?.limit).toBe(21);
  });

  it("ignores a TCP probe, which the kernel answers", () => {
    const tcp = [{ ...probe, handler: "tcp" as const }];
    expect([pauseLimits(tcp, undefined).probe, probeWarnings(tcp, undefined)]).toEqual([null, []]);
  });

  it.each([
    ["readiness", /out of its Service/],
    ["healthcheck", /unhealthy in 21 s/],
  ] as const)("is not shortened by a %s probe, which gets a warning", (kind, warning) => {
    expect(pauseLimits([{ ...probe, kind }], undefined).probe).toBeNull();
    expect(probeWarnings([{ ...probe, kind }], undefined)).toEqual([expect.stringMatching(warning)]);
  });

  it("can be overridden, with a warning only where that is a risk", () => {
    expect(probeWarnings([probe], 60)).toEqual([expect.stringContaining("--max-pause overrides the 14.7 s")]);
    expect(probeWarnings([probe], 5)).toEqual([]);
  });
});

describeUnless(dockerLack, "a container with a health check", () => {
  it("gets a warning at attach", async () => {
    const runFlags = ["--health-cmd=true", "--health-interval=60s", "--health-timeout=5s", "--health-retries=2"];
    await using service = await startContainer({ app: APPS.stdlib, runFlags });
    await using mcp = await Mcp.on(service);
    expect((await mcp.call("attach", { container: service.target })).notes).toContainEqual(
      expect.stringContaining("unhealthy in 65 s"),
    );
  });
});

describeUnless(clusterLack, "a pod with a liveness probe every 2 s", () => {
  it("has a stop in an async handler resumed in time, and one in a pool thread left alone", async () => {
    const livenessProbe = {
      httpGet: { path: "/health", port: 8000 },
      periodSeconds: 2,
      timeoutSeconds: 1,
      failureThreshold: 3,
    };
    const startupProbe = { ...livenessProbe, periodSeconds: 1, failureThreshold: 120 };
    await using service = await startDeployment({
      app: APPS.uvicorn,
      replicas: 1,
      container: { livenessProbe, startupProbe },
    });
    await using mcp = await Mcp.on(service);
    const { notes } = await mcp.call("attach", { container: service.target });
    expect(notes).toEqual(
      expect.arrayContaining([expect.stringContaining("resumed after 3.5 s"), expect.stringContaining("readiness")]),
    );

    await mcp.call("set_breakpoint", mark("sync", APPS.uvicorn));
    const pooled = service.get("/sync/1");
    expect((await mcp.stop()).resumes_in_s).toBeGreaterThan(500);

    // One after another, these would block the loop for 14 s.
    await mcp.call("set_breakpoint", mark("async", APPS.uvicorn));
    const replies = await Promise.all([7, 7, 7, 7].map((number) => service.get(`/async/${number}`)));
    expect(replies.map(({ status }) => status)).toEqual([200, 200, 200, 200]);
    // The replies can overtake the agent's events.
    const told: string[] = [];
    const status = await vi.waitFor(async () => {
      const latest = await mcp.call("session_status");
      told.push(...latest.notes);
      expect(latest.skipped_hits).toBe(3);
      return latest;
    }, 30_000);
    expect(status).toMatchObject({
      stops: [{ function: "sync_handler" }, { resumed: expect.stringContaining("liveness probe") }],
    });
    expect(localsOf(status.stops[1])).toMatchObject({ label: "'async-7'" });
    expect(told.join()).toContain("was resumed because the liveness probe");

    await mcp.call("session_stop");
    expect((await pooled).status).toBe(200);
    const restarts = await service.namespace.kubectl(
      "get",
      "pods",
      "--output=jsonpath={.items[*].status.containerStatuses[*].restartCount}",
    );
    expect(restarts).toBe("0");
  });
});
