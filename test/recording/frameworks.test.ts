import { afterAll, beforeAll, expect, it } from "vitest";
import { during, localsOf, Mcp } from "../support/mcp.js";
import { python, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type Service, startLocal } from "../support/service.js";
import { expectOnlyItsOwn, gunicorn, order, ordering, placeOf, SIGNED_IN, uvicorn } from "./orders.js";

const APPS = { Flask: gunicorn("on_flask:app"), FastAPI: uvicorn("on_fastapi:app") };

// The last version that traces, and the first that has `sys.monitoring`.
for (const { version, path, lack } of ["3.11", "3.12"].map((each) => python(each, WEB_MODULES))) {
  for (const [name, app] of Object.entries(APPS)) {
    describeUnless(lack, `${name} on Python ${version}`, () => {
      let service: Service;
      let mcp: Mcp;
      let container: string;
      beforeAll(async () => {
        service = await startLocal({ app, python: path });
        [mcp, container] = [await Mcp.on(service), service.target];
      });
      afterAll(() => Promise.all([mcp?.close(), service?.stop()]));
      const post = (path: string, body: string) => service.get(path, { method: "POST", headers: SIGNED_IN, body });

      it("records a request with its thread pool and its tasks, and nothing of another", () =>
        expectOnlyItsOwn(mcp, service));

      it.each(["POST", "/or*rs/", "/orders?try=*", "X-Debug: m*", "Content-Type: *"])(
        "still sees the request for --only %j after many others",
        async (only) => {
          const headers = { ...SIGNED_IN, "X-Debug": "me" };
          const { recording } = await during(mcp, "record", { container, only: [only] }, async () => {
            for (let count = 0; count < 30; count++) await service.get("/slow?s=0");
            await service.get("/orders?try=1", { method: "POST", headers, body: order() });
          });
          expect(recording.request).toMatchObject({ path: "/orders?try=1", status: 200 });
        },
      );

      it("captures the next 500 at its root cause, and sends that request again with its credentials", async () => {
        const { snapshots } = await during(mcp, "snapshot", { container, status: "5xx" }, async () => {
          await post("/orders", order({ country: "CH" })); // it swallows an exception, and ends well
          await post("/orders", order({ people: 0 }));
        });
        const [{ request, exception, frames }] = snapshots;
        expect(snapshots).toMatchObject([placeOf("shipping.py", "share")]);
        expect(localsOf(snapshots[0])).toEqual({ cents: "690", people: "0" });
        expect(exception).toMatchObject({ type: "ValueError", cause: { type: "ZeroDivisionError" } });
        expect(frames.slice(0, 3)).toMatchObject([{ name: "share_of" }, { name: "split" }, { name: "orders" }]);
        expect(request).toMatchObject({ method: "POST", status: 500, body: order({ people: 0 }) });
        expect(request.headers.authorization).toBe("[redacted]");

        const { recording, response } = await mcp.call("record", { container, resend: request.id });
        expect(response.status).toBe(500);
        expect(recording.exceptions.slice(0, 2)).toMatchObject([
          { type: "ZeroDivisionError", handled: true, replaced: true },
          { type: "ValueError", handled: false },
        ]);
      });

      it("has the body of a request that failed before it read that", async () => {
        const { snapshots } = await mcp.call("snapshot", {
          container,
          status: 500,
          request: "/unread",
          body: "a=1&b=2",
        });
        expect(snapshots[0].request).toMatchObject({ method: "POST", body: "a=1&b=2" });
        expect(snapshots[0].request.truncated).toBeUndefined();
      });

      it("finds where a slow request is, and keeps only the recording of a slow one", async () => {
        const traffic = async () => {
          for (const seconds of [0, 0, 0.7]) await service.get(`/slow?s=${seconds}`);
        };
        const place = name === "Flask" ? placeOf("shipping.py", "dawdle") : placeOf("on_fastapi.py", "slow");
        const { snapshots } = await during(mcp, "snapshot", { container, slower_than_s: 0.3 }, traffic);
        expect(snapshots).toMatchObject([{ ...place, request: { path: "/slow?s=0.7" } }]);
        const { recording } = await during(mcp, "record", { container, slower_than_s: 0.3 }, traffic);
        expect([recording.request.path, recording.slowest[0]]).toMatchObject(["/slow?s=0.7", place]);
      });

      it("keeps a snapshot and a breakpoint to the chosen requests", async () => {
        const { file, line } = placeOf(name === "Flask" ? "on_flask.py" : "on_fastapi.py", "orders");
        const mine = () =>
          service.get("/orders", {
            method: "POST",
            headers: { ...SIGNED_IN, "X-Debug": "me" },
            body: order({ grams: 7 }),
          });
        const choice = { container, only: ["POST /orders/", "x-debug: m*"] };
        const { snapshots } = await during(mcp, "snapshot", { ...choice, at: [`${file}:${line}`] }, () =>
          post("/orders", order()).then(mine),
        );
        expect(snapshots).toMatchObject([{ request: { body: order({ grams: 7 }), status: 200 } }]);

        await mcp.call("attach", { ...choice, breakpoints: [`${file}:${line}`] });
        expect((await post("/orders", order())).status).toBe(200);
        const held = mine();
        expect(localsOf(await mcp.stop()).order).toMatch(/grams\W+7\b/);
        await mcp.call("session_stop");
        expect((await held).status).toBe(200);
      });

      it("says why its own request missed the line", async () => {
        const { error } = await mcp.attempt("snapshot", { container, at: ["quote"], ...ordering(), headers: [] });
        expect(error).toMatchObject({ code: "TIMEOUT", details: { response: { status: 401 } } });
        expect(error.hint).toContain("needs credentials");
      });

      it("left nothing of podbreak's in the log but the frames that an exception passed", async () => {
        expect(
          (await service.logs()).replace(/^.*File "<podbreak>.*\/(scope|events\/stepping).*\n/gm, ""),
        ).not.toContain("podbreak");
      });
    });
  }
}
