import { afterAll, beforeAll, expect, it } from "vitest";
import { Mcp } from "../support/mcp.js";
import { python, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type Service, startLocal } from "../support/service.js";
import { answersOf, Copy, gunicorn } from "./checkout.js";
import {
  APPLIED,
  expectApplied,
  expectRefused,
  expectReverted,
  handlerIn,
  REFUSED,
  REFUSED_IN,
  type Subject,
} from "./edits.js";

for (const { version, path, lack } of ["3.9", "3.14"].map((each) => python(each, WEB_MODULES))) {
  describeUnless(lack, `on Python ${version}, an edit of`, () => {
    let service: Service;
    let subject: Subject;
    beforeAll(async () => {
      service = await startLocal({ app: gunicorn("on_flask", "--preload"), python: path });
      const [copy, answers] = [new Copy(), () => answersOf(service)];
      const mcp = await Mcp.start(["--source", copy.root]);
      subject = { mcp, container: service.target, copy, answers, original: await answers() };
    });
    afterAll(async () => {
      await Promise.all([subject?.mcp.close(), service?.stop()]);
      subject?.copy[Symbol.dispose]();
    });

    it.each(Object.entries({ ...APPLIED, "a handler": handlerIn("on_flask.py") }))("%s is applied", (_, kind) =>
      expectApplied(subject, kind),
    );

    it.each(Object.entries({ ...REFUSED, ...REFUSED_IN["on_flask.py"] }))("%s is refused", async (_, kind) => {
      await expectRefused(subject, kind);
      expect({ ...(await subject.answers()), names: [] }).toEqual({ ...subject.original, handler: "new handler" });
    });

    it("any kind is taken back, and has left nothing in the log", async () => {
      await expectReverted(subject);
      expect(await service.logs()).not.toMatch(/Traceback|Warning|hello|podbreak/);
    });
  });
}
