import { join } from "node:path";
import { expect, it } from "vitest";
import { clusterLack } from "../support/kubernetes.js";
import { localsOf, Mcp } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, lineOf, startDeployment } from "../support/service.js";

describeUnless(clusterLack, "a pod with a liveness probe every 2 s", () => {
  it("has a stop in an async handler resumed in time, with a warning and the capture kept", async () => {
    const httpGet = { path: "/health", port: "http" };
    await using service = await startDeployment({
      app: APPS.uvicorn,
      replicas: 1,
      container: {
        startupProbe: { httpGet, periodSeconds: 1, failureThreshold: 120 },
        livenessProbe: { httpGet, periodSeconds: 2, timeoutSeconds: 1, failureThreshold: 4 },
      },
    });
    const workers = await service.ready();
    const file = join(service.source, "routes.py");
    await using mcp = await Mcp.on(service);
    const { notes } = await mcp.call("attach", { container: service.target });
    expect(notes.join("\n")).toMatch(/before the liveness probe can restart/);
    await mcp.call("set_breakpoint", { file, line: lineOf(file, "# mark: async") });

    expect(await service.get("/async/21")).toMatchObject({ status: 200 });
    const { stops } = await mcp.call("session_status");
    expect(stops).toMatchObject([{ resumed: expect.stringMatching(/liveness probe/) }]);
    expect(localsOf(stops[0]).number).toBe("21");

    // The stop did make the probe fail, only not often enough.
    const events = () => service.namespace.kubectl("get", "events", "-o=jsonpath={.items[*].message}");
    await expect.poll(events, { timeout: 30_000 }).toMatch(/Liveness probe failed/);
    expect(await service.ready()).toEqual(workers);
    expect(await events()).not.toMatch(/will be restarted/);
  });
});
