import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { CURRENT } from "../support/libraries.js";
import { type Answer, localsOf, Mcp } from "../support/mcp.js";
import { about, podbreak } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { type Service, startLocal } from "../support/service.js";
import { at, BOOKSHOP, mark } from "../support/situations.js";

describeUnless(CURRENT.lack, "one snapshot of a Django service", () => {
  let service: Service;
  let mcp: Mcp;
  const snapshots = async (input: object): Promise<Answer[]> =>
    (await mcp.call("snapshot", { container: service.target, ...input })).snapshots;
  const snapshot = async (path: string, input: object) => (await snapshots({ request: path, ...input }))[0];
  const place = (name: string) => ({ at: [at(name, BOOKSHOP)] });

  beforeAll(async () => {
    await CURRENT.install();
    service = await startLocal({ app: BOOKSHOP, ...CURRENT });
    mcp = await Mcp.on(service);
  });
  afterAll(() => Promise.all([mcp?.close(), service?.stop()]));

  it("has every application frame's locals, and the globals that the line names", async () => {
    const capture = await snapshot("/quotas?page=2", place("quota"));
    expect(capture.frames.map(({ name }: Answer) => name)).toEqual(["quota_of", "row_of", "quotas"]);
    const [first, second, third] = capture.frames.map(localsOf);
    expect(first).toEqual({ name: "'ada'" });
    expect(second.reader).toMatch(/^User\(id=1, password=\[redacted\], .*username='ada'.*date_joined=.*\)$/);
    expect(third.request).toBe("WSGIRequest(GET /quotas, query={'page': '2'})");
    expect(third.readers).toMatch(/^QuerySet\(User, 3 rows, .*'grace'.*filter=Q\(is_active=True\)/);
    expect(localsOf({ locals: capture.globals })).toEqual({ QUOTAS: "{'ada': 3}", "settings.LOAN_DAYS": "21" });
    expect(JSON.stringify(capture)).not.toContain("md5$");
  });

  it("has the exception's chain, and where each was raised", async () => {
    expect((await snapshot("/quotas", { exception: "NoQuota" })).exception).toMatchObject({
      type: "NoQuota",
      message: "alan may borrow nothing",
      cause: { type: "KeyError", message: "'alan'", link: "cause", raised_at: mark("quota", BOOKSHOP) },
    });
  });

  it("replays to the pass that fails, and not to the first over that line", async () => {
    await service.get("/quotas");
    const [capture] = await snapshots({ replay: true });
    expect(localsOf(capture).name).toBe("'alan'");
    expect(capture.exception).toBeDefined();
  });

  it("plans for the requests that are chosen, and not for a later failure of another", async () => {
    await service.get("/quotas");
    await service.get("/unknown");
    const { snapshots } = await mcp.call("snapshot", {
      container: service.target,
      replay: true,
      only: ["GET /quotas", "X-Debug: me"],
      headers: ["X-Debug: me"],
    });
    expect(snapshots).toMatchObject([mark("quota", BOOKSHOP)]);
  });

  it("records the exception of a template, which no function of the application sees, and the template's query", async () => {
    const { recording, notes } = await mcp.call("record", {
      container: service.target,
      request: "/page",
      raises: true,
    });
    const file = join(BOOKSHOP.folder, "templates/readers.html");
    expect(recording.exceptions).toMatchObject([{ type: "NoReverseMatch", outcome: "raised", step: 0, file, line: 3 }]);
    expect(recording.queries).toMatchObject([{ file, line: 2 }]);
    expect(notes.join(" ")).toMatch(/behind the 500 has no step.*debugpy_snapshot/);
  });

  it("records the library's exception behind a 400, and lists the application's own only once", async () => {
    const { stdout } = await podbreak(["record", ...about(service), "--request", "/loans"]);
    expect(stdout).toMatch(/raised +\S+rest_framework\/serializers.py:\d+ +ValidationError: .*'days'/);
    expect(stdout).not.toContain("step 0");
    const { recording } = await mcp.call("record", { container: service.target, request: "/unknown" });
    expect(recording.exceptions).toMatchObject([mark("unknown", BOOKSHOP)]);
  });

  it("says once that a rejected body was JSON sent as a form, also when it has something to show", async () => {
    const sent = { container: service.target, status: "400", request: "GET /loans", body: "{}" };
    const timesSaid = async (tool: string, headers: string[] = []) =>
      (await mcp.call(tool, { ...sent, headers })).notes.filter((note: string) => /looks like JSON/.test(note)).length;
    expect([await timesSaid("snapshot"), await timesSaid("record")]).toEqual([1, 1]);
    expect(await timesSaid("snapshot", ["Content-Type: application/json"])).toBe(0);
  });

  it("says what to choose instead of a template's line", async () => {
    const { error } = await mcp.attempt("snapshot", { container: service.target, at: ["templates/readers.html:2"] });
    expect(error).toMatchObject({
      code: "INVALID_ARGUMENT",
      message: expect.stringContaining("readers.html is not a Python file"),
      hint: expect.stringContaining("the view that renders it"),
    });
  });

  it("finds the text of an exception and a query that have no step", async () => {
    const { recording } = await mcp.call("record", { container: service.target, request: "/page" });
    const found = async (find: string) => (await mcp.call("recording", { recording_id: recording.id, find })).matches;
    const file = join(BOOKSHOP.folder, "templates/readers.html");
    expect(await found("NoReverseMatch")).toMatchObject([{ name: "(raised)", step: 0, file, line: 3 }]);
    expect(await found("SELECT")).toMatchObject([{ name: "(query)" }]);
  });

  it("spends its room on what the line uses, and cuts no text that fits", async () => {
    const capture = await snapshot("/report", place("report"));
    const { pending, statement, noise, payload } = localsOf(capture);
    expect(pending).toBe("QuerySet(User, not evaluated, filter=Q(username__startswith='a'))");
    expect(statement).toMatch(/t.column_199 FROM t WHERE t.tenant = 7'$/);
    expect(payload?.length).toBeGreaterThan(noise?.length ?? Infinity);
    expect(JSON.stringify(capture).length).toBeLessThan(16_000);
  });

  it("evaluates expressions, and makes whatever goes wrong with one its own error", async () => {
    const expressions = [
      "pending.count()",
      "pending",
      "1 / 0",
      "(",
      "await x",
      "print('aside')",
      "exit()",
      "any(0 for _ in iter(int, 1))",
    ];
    const { evaluations, locals } = await snapshot("/report", { ...place("report"), expressions });
    expect(locals).toHaveLength(5);
    expect(evaluations).toEqual([
      { expression: "pending.count()", result: "2", type: "int" },
      expect.objectContaining({ result: expect.stringContaining("not evaluated") }),
      { expression: "1 / 0", result: null, type: null, error: "ZeroDivisionError: division by zero" },
      expect.objectContaining({ error: expect.stringMatching(/^SyntaxError: /) }),
      expect.objectContaining({ error: expect.stringMatching(/cannot await\. Stop there with a breakpoint/) }),
      expect.objectContaining({ output: "aside\n" }),
      expect.objectContaining({ error: expect.stringMatching(/^SystemExit/) }),
      expect.objectContaining({ error: expect.stringContaining("was interrupted") }),
    ]);
    expect(await service.logs()).not.toContain("aside");
  });

  it("catches the fullest error that a library raises and handles", async () => {
    const capture = await snapshot("/loans", {
      exception: "ValidationError",
      expressions: ["__exception__.status_code"],
    });
    expect(capture).toMatchObject({ function: "is_valid", file: expect.stringContaining("rest_framework") });
    expect(capture.exception.message).toMatch(/'days'.*required.*'title'.*required/);
    expect(capture.evaluations[0].result).toBe("400");
  });

  it("captures a library's error once, in the application, if it gets there", async () => {
    const captures = await snapshots({ request: "/unknown", exception: "DoesNotExist", hits: 2 });
    expect(captures).toMatchObject([{ ...mark("unknown", BOOKSHOP), exception: { raised_at: { name: "get" } } }]);
  });

  it("takes no miss of a search inside a library for the error, but does take the search's own", async () => {
    const watch = { container: service.target, exception: "Http404" };
    expect((await mcp.attempt("snapshot", { ...watch, request: "/names" })).error.code).toBe("TIMEOUT");
    expect(localsOf(await snapshot("/nowhere", watch)).path).toBe("'/nowhere'");
  });

  it("gives an object that several frames hold whole in each, and prints it once", async () => {
    const flags = ["--at", at("widest", BOOKSHOP), "--request", "/wide"];
    const [inner, outer] = (await snapshot("/wide", place("widest"))).frames.map(localsOf);
    expect(inner.names).toMatch(/^\['column_0'/);
    expect(outer.columns).toMatch(/'column_99'\]$/);
    const { stdout } = await podbreak(["snapshot", ...about(service), ...flags]);
    expect(stdout).toMatch(/columns += <as names above>\n +layout += \{'columns': <as names above>\}\n/);
  });

  it("watches a built-in exception inside libraries only by its full name", async () => {
    const quiet = await mcp.attempt("snapshot", {
      container: service.target,
      request: "/names",
      exception: "KeyError",
    });
    expect(quiet.error.message).toContain("builtins.KeyError");
    expect((await snapshot("/names", { exception: "builtins.KeyError" })).file).not.toContain("routes.py");
  });

  it.each([
    ["rest_framework.serializers.BaseSerializer.is_valid", "/loans", "is_valid"],
    ["rest_framework.serializers.Serializer.is_valid", "/loans", "is_valid"],
    ["django.db.models.QuerySet.get", "/unknown", "get"],
    ["django.contrib.auth.authenticate", "/quotas", "authenticate"],
  ])("binds %s", async (name, path, bound) => {
    expect(await snapshot(path, { at: [name] })).toMatchObject({ function: bound });
  });

  it("binds a library's function that is not loaded yet, and refuses one that does not exist", async () => {
    const attempt = (name: string) =>
      mcp.attempt("snapshot", { container: service.target, at: [name], timeout_s: 0.1 });
    expect((await attempt("jinja2.environment.Template.render")).error.message).toContain("is not loaded");
    expect((await attempt("django.db.nothing")).error.message).toContain("No function is named");
  });

  it("shows a template's line as a frame, with the template's variables", async () => {
    const capture = await snapshot("/page", { exception: "NoReverseMatch" });
    expect(capture).toMatchObject({ file: join(BOOKSHOP.folder, "templates/readers.html"), line: 3 });
    expect(capture.source).toContain("{% url 'no-such-route'");
    expect(capture.frames).toHaveLength(1);
    expect(localsOf(capture)).toMatchObject({ title: "'Readers'", reader: expect.stringContaining("username='ada'") });
  });

  it("prints many hits as a table of what differs", async () => {
    const flags = ["--at", at("names", BOOKSHOP), "--hits", "3", "--eval", "len(found)", "--request", "/names"];
    const { stdout } = await podbreak(["snapshot", ...about(service), ...flags]);
    expect(stdout.match(/Captured at/g)).toHaveLength(1);
    expect(stdout).toMatch(/The same in every hit\n.*request.*\n +shelf += 'all'\n/);
    expect(stdout).toMatch(
      /# +len\(found\) +found +reader +name\n +1 +0 +\[\] +User\(id=1.*'ada'\n +2 +1 .*\n +3 +2 .*'grace'\n/,
    );
  });

  it("reads the target's source with no session", async () => {
    const { line } = mark("quota", BOOKSHOP);
    const read = await mcp.call("source", { container: service.target, file: "routes.py", line, context_lines: 0 });
    expect(read.source).toContain("return QUOTAS[name]");
    expect((await mcp.attempt("source", { file: "routes.py" })).error.hint).toContain("container");
  });
});
