import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { libraries } from "../support/libraries.js";
import { Mcp } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type Service, startLocal } from "../support/service.js";
import { expectDebuggable, expectSnapshot, expectStop, syncLine } from "./debugging.js";

const datadog = libraries("datadog", "3.12");
const HOLDERS = "import sys; ' '.join(str(sys.monitoring.get_tool(slot)) for slot in range(6))";

/** The profiler and error tracking are on. All that ddtrace sends goes to that port of the loopback. */
const settings = (port: number) => ({
  DD_PROFILING_ENABLED: "true",
  DD_PROFILING_UPLOAD_INTERVAL: "1",
  DD_ERROR_TRACKING_HANDLED_ERRORS: "all",
  DD_TRACE_AGENT_URL: `http://127.0.0.1:${port}`,
  DD_DOGSTATSD_URL: `udp://127.0.0.1:${port}`,
  DD_INSTRUMENTATION_TELEMETRY_ENABLED: "false",
  DD_REMOTE_CONFIGURATION_ENABLED: "false",
  DD_CRASHTRACKING_ENABLED: "false",
});

describeUnless(datadog.lack, "a service under Datadog's profiler and error tracking", () => {
  const intake = createServer((request, response) => {
    request.resume().on("end", () => response.end("{}", () => intake.emit(request.url ?? "")));
  });
  let service: Service;
  let mcp: Mcp;
  let before: string;
  const holders = async () => (await mcp.call("exec", { container: service.target, code: HOLDERS })).results[0].result;

  beforeAll(async () => {
    await Promise.all([datadog.install(), once(intake.listen(0, "127.0.0.1"), "listening")]);
    const runner = join(datadog.folder, "site-packages/bin/ddtrace-run");
    const app = { ...APPS.uvicorn, command: ["python", runner, datadog.python, ...APPS.uvicorn.command.slice(1)] };
    const env = { ...datadog.env, ...settings((intake.address() as AddressInfo).port) };
    service = await startLocal({ app, python: datadog.python, env });
    mcp = await Mcp.on(service);
    before = await holders();
  });
  afterAll(async () => {
    await mcp?.close();
    await service?.stop();
    intake.close();
  });

  it("has given slots 2 to 4 of sys.monitoring to Datadog", () => {
    expect(before).toMatch(/^'None None (dd\S+ ){3}None'$/);
  });

  it("gives a snapshot, and stops at a breakpoint", () => expectDebuggable(mcp, service));

  it("gives a snapshot of an exception", async () => {
    const input = { container: service.target, status: "500", request: "GET /fail" };
    expect((await mcp.call("snapshot", input)).snapshots).toMatchObject([{ file: syncLine(service).file }]);
  });

  it("is recorded, and gives a snapshot, beside a session", async () => {
    await mcp.call("attach", { container: service.target });
    const recorded = await mcp.call("record", { container: service.target, request: "GET /sync/5" });
    expect(JSON.stringify(recorded)).toContain("sync_handler");
    await expectSnapshot(mcp, service);
    await mcp.call("set_breakpoint", syncLine(service));
    await expectStop(mcp, service, () => mcp.call("session_stop"));
  });

  it("keeps its slots, and goes on sending profiles", async () => {
    expect(await holders()).toBe(before);
    await once(intake, "/profiling/v1/input");
  });
});
