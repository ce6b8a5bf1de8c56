import { expect, it } from "vitest";
import { dockerLack } from "../support/docker.js";
import { type Answer, Mcp } from "../support/mcp.js";
import { about, podbreak, start } from "../support/podbreak.js";
import { PYTHON_VERSIONS } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import type { Service } from "../support/service.js";
import { celeryWorker, untilCeleryIsReady } from "../support/services/celery.js";
import {
  expectNoSecret,
  expectOnlyItsOwn,
  FOLDER,
  gunicorn,
  order,
  SECRET_REQUEST,
  SIGNED_IN,
  startOrders,
  uvicorn,
} from "./orders.js";

const APPS = {
  "Django on WSGI": gunicorn("on_django:wsgi"),
  "Django on ASGI": uvicorn("on_django:asgi"),
  Flask: gunicorn("on_flask:app"),
  "FastAPI on uvloop": uvicorn("on_fastapi:app"),
  "FastAPI on asyncio": uvicorn("on_fastapi:app", "--loop", "asyncio"),
};

/** What one command prints, as text and as JSON, once it is armed and the action has been done. */
async function explained(service: Service, args: string[], action: () => Promise<unknown>): Promise<string> {
  const outputs = [];
  for (const format of [[], ["-o", "json"]]) {
    await using running = await start([...args, ...about(service), ...format], {
      cwd: FOLDER,
      env: { XDG_CACHE_HOME: "/dev/null" },
    });
    await running.until(/Armed/, "stderr");
    await action();
    expect(await running.exited, running.stderr).toBe(0);
    expect(Buffer.byteLength(running.stdout)).toBeLessThan(16_000);
    outputs.push(running.stdout);
  }
  return outputs[0] ?? "";
}

for (const version of PYTHON_VERSIONS) {
  describeUnless(dockerLack, `in a container with Python ${version}`, () => {
    it.each(Object.entries(APPS))("%s, with Sentry and OpenTelemetry, has a request recorded alone", async (_, app) => {
      await using service = await startOrders(version, app, { TELEMETRY: "1" });
      await using mcp = await Mcp.on(service);
      await expectOnlyItsOwn(mcp, service);
      expect(await service.logs()).not.toContain("Traceback");
      const failing = { request: "POST /unread", body: "{}", status: "5xx" };
      const { snapshots } = await mcp.call("snapshot", { container: service.target, ...failing });
      expect(snapshots).toMatchObject([{ function: "unread", exception: { type: "RuntimeError" } }]);
    });

    it("one command each explains a 500, a wrong 200 and an N+1 query, and shows no secret", async () => {
      await using service = await startOrders(version, gunicorn("on_django:wsgi"));
      const post = (fields: object) => () =>
        service.get("/orders", { method: "POST", headers: SIGNED_IN, body: order(fields) });
      expect(await explained(service, ["snapshot", "--status", "5xx"], post({ people: 0 }))).toMatch(
        /ZeroDivisionError.*people = 0.*POST \/orders → 500/s,
      );
      expect(await explained(service, ["record", "--only", "POST /orders"], post({ country: "CH" }))).toMatch(
        /swallowed +shipping.py.*KeyError: 'CH'/,
      );
      expect(await explained(service, ["record", "--only", "GET /people"], () => service.get("/people"))).toMatch(
        /repeated +views.py.* 25 times.*auth_group/,
      );

      const { request, headers, body } = SECRET_REQUEST;
      const flags = ["--request", request, ...headers.flatMap((header) => ["-H", header]), "-d", body];
      expectNoSecret((await podbreak(["snapshot", ...about(service), "--status", "5xx", ...flags])).stdout);
      await using mcp = await Mcp.on(service);
      const { recording } = await mcp.call("record", { container: service.target, ...SECRET_REQUEST });
      const steps: Answer[] = [];
      for (let step = 1; step <= recording.steps; step++)
        steps.push(await mcp.call("recording", { recording_id: recording.id, step }));
      expectNoSecret(JSON.stringify([recording, steps]));
    });

    it("one command explains a failing Celery task", async () => {
      await using service = await startOrders(version, celeryWorker(FOLDER));
      await untilCeleryIsReady(service);
      const text = await explained(service, ["record", "--at", "bill", "--raises"], async () => {
        expect(await service.exec("python", "tasks.py", "90", "3")).toContain("{'each': 30}");
        expect(await service.exec("python", "tasks.py", "90", "0")).toContain("nobody to pay");
      });
      expect(text).toMatch(/raised +shipping.py.*ZeroDivisionError.*bill\(cents=90, people=0\) raised ValueError/s);
    });
  });
}
