import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { suiteFolder } from "../support/folders.js";
import { CURRENT } from "../support/libraries.js";
import { type Answer, during, localsOf, Mcp } from "../support/mcp.js";
import { about, podbreak, start } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { type Service, startLocal } from "../support/service.js";
import {
  ENVIRONMENT,
  expectNoSecret,
  gunicorn,
  namesOf,
  order,
  ordering,
  placeOf,
  SECRET_REQUEST,
  SIGNED_IN,
} from "./orders.js";

describeUnless(CURRENT.lack, "a Django service with the ORM and authentication", () => {
  let service: Service;
  let mcp: Mcp;
  let container: string;
  const folder = suiteFolder();
  const host = { Host: "shop.example.test" };
  beforeAll(async () => {
    await CURRENT.install();
    const env = { ...CURRENT.env, ...ENVIRONMENT, HOSTS: ".example.test" };
    service = await startLocal({ app: gunicorn("on_django:wsgi"), python: CURRENT.python, env });
    [mcp, container] = [await Mcp.on(service), service.target];
  });
  afterAll(() => Promise.all([mcp?.close(), service?.stop()]));
  const get = (path: string) => service.get(path, { headers: host });
  const record = (input: object) => mcp.call("record", { container, ...input });
  const ask = ({ id }: Answer, question: object) => mcp.call("recording", { recording_id: id, ...question });

  it("explains a wrong 200 from the command line, and passes over a health check", async () => {
    await using running = await start(["record", ...about(service)], {
      cwd: service.source,
      env: { XDG_CACHE_HOME: folder },
    });
    await running.until(/Armed/, "stderr");
    await get("/health");
    await service.get("/orders", {
      method: "POST",
      headers: { ...host, ...SIGNED_IN },
      body: order({ country: "CH" }),
    });
    expect(await running.exited).toBe(0);
    expect(running.stdout).toMatch(/^POST \/orders → 200 in /);
    expect(running.stdout).toMatch(/Look here first\n +swallowed +shipping.py:\d+ +step \d+ +KeyError: 'CH'/);
    expect(running.stdout).toContain("│ └ rate_for(country='CH') → 0");
    const saved = /podbreak view (.*)/.exec(running.stdout)?.[1] ?? "";
    expect([saved.startsWith(folder), statSync(saved).mode & 0o777]).toEqual([true, 0o600]);
    expect((await podbreak(["view", saved, "--history", "quote.cents"])).stdout.match(/= \d+/g)).toEqual([
      "= 0",
      "= 100",
      "= 200",
    ]);
  });

  it("groups an N+1 query at its line, and counts the calls that it folds", async () => {
    const { recording } = await record({ request: "/people" });
    expect(recording.queries).toMatchObject([{ count: 1 }, { count: 25, ...placeOf("views.py", "groups") }]);
    expect(recording.calls).toMatchObject([
      { depth: 0 },
      { function: "people", depth: 1 },
      { function: "row_of", depth: 2, repeated: 25 },
    ]);
    expect((await ask(recording, { history: "row_of.user" })).notes).toEqual([expect.stringContaining("are folded")]);
  });

  it("folds a long loop, and keeps the branches that are first taken late", async () => {
    const { recording } = await record({ request: "/spin?n=2000" });
    expect([recording.truncated, recording.steps < 150]).toEqual([false, true]);
    expect(recording.calls.slice(3)).toMatchObject([
      { repeated: 2000 },
      { arguments: { turn: "500" }, returned: "13" },
    ]);
    expect((await ask(recording, { history: "late" })).history).toMatchObject([{ value: "'found late'" }]);
    const [{ step }] = (await ask(recording, { history: "heavy" })).history;
    const { frames } = (await ask(recording, { step })).capture;
    expect(localsOf(frames[1])).toMatchObject({ turn: "500", total: "500" });
  });

  it("keeps as many turns of a loop as it is asked to", async () => {
    const { recording } = await record({ request: "/spin?n=60", turns: 60 });
    expect((await ask(recording, { history: "spin.turn" })).history).toHaveLength(60);
  });

  it.each([
    ["/spin?n=1000000", /too much of the service's time/, '{"spun": [1000012, "found late"]}'],
    ["/branch?n=14", /limit of steps|too much of the service's time/, '{"leaves": 16384}'],
  ])("ends the recording of %s at a limit, and the request runs on", async (request, note, body) => {
    const result = await record({ request });
    expect([result.recording.truncated, result.response]).toEqual([true, { status: 200, body }]);
    expect(result.notes.join(" ")).toMatch(note);
    expect(JSON.stringify(result, null, 2).length).toBeLessThan(16_000);
  });

  it("gives what it has of a request that is still under way when the wait ends", async () => {
    // The request ends soon after the wait, so any further wait for its answer would give a whole recording.
    const { recording, notes } = await record({ request: "/slow?s=2.5", timeout_s: 0.7 });
    expect(notes).toContain("GET /slow?s=2.5 had brought no answer when podbreak stopped waiting.");
    expect(recording).toMatchObject({
      truncated: true,
      request: { status: null },
      calls: [{}, {}, { function: "dawdle", unfinished: true }],
    });
  });

  it("does not wait past the timeout for the answer to a request that it has captured", async () => {
    const input = { container, slower_than_s: 0.1, request: "/slow?s=1.9", timeout_s: 0.8 };
    const { snapshots, response } = await mcp.call("snapshot", input);
    expect([snapshots.length, response]).toEqual([1, undefined]);
    const { error } = await mcp.attempt("snapshot", { ...input, slower_than_s: 60 });
    expect(error).toMatchObject({ code: "TIMEOUT", hint: "Allow more time." });
  });

  it("interrupts an expression that never ends on a slow request's variables", async () => {
    const expressions = ["[0 for _ in iter(int, 1) if not any(0 for _ in range(99_999))]", "seconds"];
    const { snapshots } = await mcp.call("snapshot", {
      container,
      slower_than_s: 0.1,
      request: "/slow?s=2",
      expressions,
    });
    expect(snapshots[0].evaluations).toMatchObject([
      { error: expect.stringContaining("interrupted") },
      { result: "2.0" },
    ]);
  });

  it("says that it saw no exception behind a recorded 5xx that has none", async () => {
    const { notes } = await record({ request: "/refused" });
    expect(notes.join(" ")).toMatch(/No exception was seen behind the 503.*debugpy_snapshot/);
  });

  it("follows a body that is streamed", async () => {
    const { recording, response } = await record({ request: "/streamed" });
    expect([namesOf(recording), response.body]).toEqual([
      ["middleware", "streamed", "stamp", "stamp", "stamp"],
      "parcel-0parcel-1parcel-2",
    ]);
  });

  it.each([
    [
      "/logged",
      { exception: { type: "ZeroDivisionError" }, function: "share_of" },
      /logged this exception, which may not be why/,
    ],
    [
      "/refused",
      { ...placeOf("views.py", "refused"), locals: [{}, { value: "'closed on Sundays'" }] },
      /No exception was seen/,
    ],
  ])("says how it saw the failure of %s", async (request, capture, note) => {
    const { snapshots, notes } = await mcp.call("snapshot", { container, status: "5xx", request });
    expect(snapshots).toMatchObject([capture]);
    expect(notes.join(" ")).toMatch(note);
  });

  it("does not blame the exception by which Django looks for its error page", async () => {
    const { snapshots } = await mcp.call("snapshot", { container, status: "5xx", ...ordering({ people: 0 }) });
    expect(snapshots[0].exception.type).toBe("ValueError");
  });

  it("says when the Host that it was given is rejected", async () => {
    const { error } = await mcp.attempt("snapshot", {
      container,
      at: ["row_of"],
      request: "/people",
      headers: ["Host: other.test"],
    });
    expect(error.hint).toContain("rejects its Host, other.test");
  });

  it("says what came instead, and stays armed after an early collect", async () => {
    const { probe_id } = await record({ only: ["POST /people"], wait: false });
    await get("/people");
    const { error } = await mcp.attempt("record", { probe_id, timeout_s: 0.1 });
    expect(error).toMatchObject({
      code: "TIMEOUT",
      message: expect.stringContaining("Among the others were: GET /people."),
    });
    await service.get("/people", { method: "POST", headers: host });
    expect((await mcp.call("record", { probe_id })).recording.request.method).toBe("POST");
    expect((await mcp.attempt("record", { probe_id })).error.code).toBe("INVALID_ARGUMENT");
  });

  it("records a call that raises, and passes over one that does not", async () => {
    const post = (people: number) =>
      service.get("/orders", { method: "POST", headers: { ...host, ...SIGNED_IN }, body: order({ people }) });
    const { recording } = await during(mcp, "record", { container, at: "shipping.split", raises: true }, () =>
      post(2).then(() => post(0)),
    );
    expect(recording.calls).toMatchObject([
      { arguments: { people: "0" }, raised: "ValueError" },
      { raised: "ZeroDivisionError" },
    ]);
  });

  it("has no secret in a result, a saved file or a page", async () => {
    const [save, page] = [join(folder, "secret.json"), join(folder, "secret.html")];
    const result = await record({ ...SECRET_REQUEST, save });
    expect(namesOf(result.recording)).toContain("sign");
    await podbreak(["view", save, "--html", page]);
    const snapshot = await mcp.call("snapshot", { container, status: "5xx", ...SECRET_REQUEST });
    for (const text of [
      JSON.stringify(result),
      JSON.stringify(snapshot),
      readFileSync(save, "utf8"),
      readFileSync(page, "utf8"),
    ])
      expectNoSecret(text);
  });

  it("replaces no file but a recording, and saves nothing unmasked", async () => {
    const [notes, unmasked] = [join(folder, "notes.txt"), join(folder, "unmasked.json")];
    writeFileSync(notes, "mine");
    expect((await mcp.attempt("record", { container, save: notes })).error.code).toBe("INVALID_ARGUMENT");
    const { stderr } = await podbreak(["record", ...about(service), "--no-redact", "--save", unmasked]);
    expect([readFileSync(notes, "utf8"), existsSync(unmasked), stderr]).toEqual([
      "mine",
      false,
      expect.stringContaining("always masked"),
    ]);
  });

  it.each([
    { only: ["orders"] },
    { status: "6xx" },
    { body: "a=1" },
    { request: "/people", headers: ["Authorization"] },
    { request: "/people", headers: ["A: b\r\nC: d"] },
    { request: "/people", resend: "x" },
    { resend: "unknown" },
    { probe_id: "unknown" },
    { container: undefined },
  ])("refuses %j", async (input) => {
    for (const tool of ["record", "snapshot"])
      expect((await mcp.attempt(tool, { container, ...input })).error.code).toBe("INVALID_ARGUMENT");
  });
});
