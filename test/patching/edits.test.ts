import { afterAll, beforeAll, expect, it } from "vitest";
import { Mcp } from "../support/mcp.js";
import { python, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type Service, startLocal } from "../support/service.js";
import { answersOf, Copy, gunicorn } from "./checkout.js";
import {
  APPLIED,
  type Bench,
  expectApplied,
  expectRefused,
  expectReverted,
  handlerIn,
  REFUSED,
  REFUSED_IN,
} from "./edits.js";

for (const { version, path, lack } of ["3.9", "3.14"].map((each) => python(each, WEB_MODULES))) {
  describeUnless(lack, `on Python ${version}, an edit of`, () => {
    let service: Service;
    let bench: Bench;
    beforeAll(async () => {
      service = await startLocal({ app: gunicorn("on_flask", "--preload"), python: path });
      const [copy, answers] = [new Copy(), () => answersOf(service)];
      const mcp = await Mcp.start(["--source", copy.root]);
      bench = { mcp, container: service.target, copy, answers, original: await answers() };
    });
    afterAll(async () => {
      await Promise.all([bench?.mcp.close(), service?.stop()]);
      bench?.copy[Symbol.dispose]();
    });

    it.each(Object.entries({ ...APPLIED, "a handler": handlerIn("on_flask.py") }))("%s is applied", (_, kind) =>
      expectApplied(bench, kind),
    );

    it.each(Object.entries({ ...REFUSED, ...REFUSED_IN["on_flask.py"] }))("%s is refused", async (_, kind) => {
      await expectRefused(bench, kind);
      expect({ ...(await bench.answers()), names: [] }).toEqual({ ...bench.original, handler: "new handler" });
    });

    it("any kind is taken back, and has left nothing in the log", async () => {
      await expectReverted(bench);
      expect(await service.logs()).not.toMatch(/Traceback|Warning|hello|podbreak/);
    });
  });
}
