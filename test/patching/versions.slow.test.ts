import { expect, it } from "vitest";
import { dockerLack } from "../support/docker.js";
import { mounted } from "../support/libraries.js";
import { Mcp } from "../support/mcp.js";
import { PYTHON_VERSIONS } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type App, type ContainerService, startContainer, UVICORN_WORKER } from "../support/service.js";
import { celeryWorker, untilCeleryIsReady } from "../support/services/celery.js";
import { answersOf, Copy, FOLDER, gunicorn } from "./checkout.js";
import { APPLIED, expectApplied, expectRefused, expectReverted, handlerIn, REFUSED, REFUSED_IN } from "./edits.js";
import { expectExec } from "./executing.js";

const APPS: [name: string, handler: string, app: App][] = [
  ["Django", "views.py", gunicorn("on_django")],
  ["Flask under gunicorn --preload", "on_flask.py", gunicorn("on_flask", "--preload", "--threads", "4")],
  ["FastAPI", "on_fastapi.py", gunicorn("on_fastapi", ...UVICORN_WORKER)],
  ["a Celery task", "tasks.py", celeryWorker(FOLDER)],
];

async function start(version: string, app: App): Promise<ContainerService> {
  const runFlags = ["--memory=1g", "--cpus=2", "--pids-limit=256"];
  const service = await startContainer(await mounted(`orders${version}`, version, { app, runFlags }));
  if (app.workers === 0) await untilCeleryIsReady(service);
  return service;
}

for (const version of PYTHON_VERSIONS) {
  describeUnless(dockerLack, `in a container with Python ${version}`, () => {
    it.each(APPS)("each kind of edit is applied or refused in %s", { timeout: 300_000 }, async (_, handler, app) => {
      await using service = await start(version, app);
      using copy = new Copy();
      await using mcp = await Mcp.start(["--source", copy.root]);
      const answers = async () =>
        app.workers > 0 ? answersOf(service) : JSON.parse(await service.exec("python", "tasks.py"));
      const subject = { mcp, container: service.target, copy, answers, original: await answers() };

      for (const kind of [...Object.values(APPLIED), handlerIn(handler)]) await expectApplied(subject, kind);
      for (const kind of [REFUSED, REFUSED_IN[handler] ?? {}].flatMap(Object.values))
        await expectRefused(subject, kind);
      expect({ ...(await answers()), names: [] }).toEqual({ ...subject.original, handler: "new handler" });
      await expectReverted(subject);
      expect(await service.logs()).not.toMatch(/Traceback|podbreak[/>]/);
    });

    it("exec runs in every worker", async () => {
      await using service = await start(version, gunicorn("on_fastapi", ...UVICORN_WORKER));
      await using mcp = await Mcp.on(service);
      await expectExec(mcp, service);
    });
  });
}
