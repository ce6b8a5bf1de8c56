import { setTimeout as delay } from "node:timers/promises";
import { expect, it } from "vitest";
import { Mcp } from "../support/mcp.js";
import { anyPython, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type Service, startLocal } from "../support/service.js";

const { path: python, lack } = anyPython(WEB_MODULES);
const REPLACEMENTS = 12;

/** One worker, which gunicorn replaces after about so many seconds of the traffic below. */
const start = (seconds: number) =>
  startLocal({
    app: { ...APPS.gunicornSync, workers: 1 },
    python,
    args: ["--workers", "1", "--max-requests", `${seconds * 10}`],
  });

function sendTraffic(service: Service): AsyncDisposable {
  let isOn = true;
  const sending = (async () => {
    for (; isOn; await delay(100)) await service.get("/sync/3");
  })();
  return {
    [Symbol.asyncDispose]() {
      isOn = false;
      return sending;
    },
  };
}

describeUnless(lack, "a server that recycles its worker every few seconds", () => {
  it.each([
    ["stacks", {}, "workers"],
    ["exec", { code: "1 + 1" }, "results"],
    ["snapshot", { at: ["double"] }, "snapshots"],
    ["record", { only: ["GET /sync/*"] }, "recording"],
    ["attach", {}, "workers"],
    ["heap", { duration_s: 10 }, "workers"],
    ["profile", { duration_s: 5, idle: true }, "workers"],
  ])("never fails %s", async (tool, input, field) => {
    await using service = await start(tool === "heap" ? 6 : 2);
    await using _ = sendTraffic(service);
    await using mcp = await Mcp.on(service);
    const replacements = async () => (await service.logs()).split("Booting worker").length;
    while ((await replacements()) < REPLACEMENTS) {
      expect(await mcp.call(tool, { container: service.target, ...input })).toHaveProperty(field);
      if (tool === "attach") await mcp.call("session_stop");
    }
    expect(await service.logs()).not.toMatch(/Traceback|SIGSEGV|SIGKILL/);
  });
});
