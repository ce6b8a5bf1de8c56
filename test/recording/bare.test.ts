import { expect, it } from "vitest";
import { type Answer, during, Mcp } from "../support/mcp.js";
import { anyPython, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, startLocal } from "../support/service.js";
import { gunicorn, namesOf, placeOf, uvicorn } from "./orders.js";

const python = anyPython(WEB_MODULES);

/** The application's name is on no command line, and is not a usual one, so only the server leads to it. */
const servedBy = (module: string) => ({
  ...gunicorn(""),
  command: ["python", "-c", `import bare, ${module} as s; s.make_server("{host}", {port}, bare.wsgi).serve_forever()`],
});

describeUnless(python.lack, "an application of no framework", () => {
  it.each([
    ["a WSGI generator", gunicorn("bare:wsgi")],
    ["a WSGI closure", gunicorn("bare:wsgi_closure")],
    ["served by wsgiref", servedBy("wsgiref.simple_server")],
    ["served by Werkzeug", servedBy("werkzeug.serving")],
    ["an ASGI function", uvicorn("bare:asgi")],
    ["an ASGI object", uvicorn("bare:asgi_object")],
  ])("that is %s is recorded, and its failure is captured", async (_, app) => {
    await using service = await startLocal({ app, python: python.path });
    await using mcp = await Mcp.on(service);
    const container = service.target;
    const { recording, response } = await mcp.call("record", { container, request: "/?tag=7" });
    expect([namesOf(recording).slice(-2), recording.request.status, response.body]).toEqual([
      ["answer", "stamp"],
      200,
      "parcel-7",
    ]);
    const { snapshots } = await mcp.call("snapshot", { container, status: "5xx", request: "/fail" });
    expect(snapshots).toMatchObject([{ ...placeOf("shipping.py", "share"), request: { status: 500 } }]);
    expect((await service.get("/?tag=8")).body).toBe("parcel-8");
  });

  it("has each argument as it was at the call, masked by its new name", async () => {
    await using service = await startLocal({ app: gunicorn("bare:wsgi"), python: python.path });
    await using mcp = await Mcp.on(service);
    const { recording } = await mcp.call("record", { container: service.target, at: "pack", request: "/pack" });
    expect(recording.calls.slice(1).map((call: Answer) => call.arguments)).toEqual([
      { things: "['lid', 'tape']" },
      { passwords: "[redacted]" },
      { things: "[[0], [0], [0], [0], [0], [0], [0], [1]]" },
    ]);
  });

  it("has each result as it was returned, after unwatched code has changed it in place", async () => {
    await using service = await startLocal({ app: gunicorn("bare:wsgi"), python: python.path });
    await using mcp = await Mcp.on(service);
    const { recording } = await mcp.call("record", { container: service.target, at: "stock", request: "/pack" });
    expect(
      recording.calls.filter((call: Answer) => call.function === "fill").map((call: Answer) => call.returned),
    ).toEqual(["[[], [1]]", "[[], [], [], [], [], [], [1]]", "bytearray(b'\\x00\\x01')"]);
  });

  it("has its failure recorded while a request that was answered well still runs", async () => {
    await using service = await startLocal({ app: uvicorn("bare:asgi"), python: python.path });
    await using mcp = await Mcp.on(service);
    const traffic = () => service.get("/linger").then(() => service.get("/fail"));
    const { recording } = await during(mcp, "record", { container: service.target, status: "5xx" }, traffic);
    expect(recording.request).toMatchObject({ path: "/fail", status: 500 });
  });

  it.each(["record", "snapshot"])("that ends while %s waits is not said to have had no request", async (tool) => {
    await using service = await startLocal({ app: gunicorn("bare:wsgi"), python: python.path });
    await using mcp = await Mcp.on(service);
    const { probe_id } = await mcp.call(tool, { container: service.target, status: "5xx", wait: false });
    await service.get("/?tag=7");
    await service.stop();
    const { error } = await mcp.attempt(tool, { probe_id, timeout_s: 0.5 });
    expect(error.details.reasons).toEqual([
      "Workers that have ended meanwhile, so that what they saw is not known: 1.",
    ]);
  });

  it("that is neither WSGI nor ASGI is refused, and a function of it can be recorded", async () => {
    await using service = await startLocal({ app: APPS.stdlib, python: python.path });
    await using mcp = await Mcp.on(service);
    const container = service.target;
    const { error } = await mcp.attempt("record", { container });
    expect(error).toMatchObject({
      code: "UNSUPPORTED_APPLICATION",
      hint: expect.stringContaining("Name a function with at"),
    });
    const { recording } = await mcp.call("record", { container, at: "double", request: "/sync/21" });
    expect(recording.calls).toMatchObject([{ function: "double", arguments: { number: "21" } }]);
  });
});
