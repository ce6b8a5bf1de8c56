import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { type Answer, localsOf, Mcp } from "../support/mcp.js";
import { pipInstalled } from "../support/pip.js";
import { about, start } from "../support/podbreak.js";
import { python, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { fixture, type LocalService, markIn, startLocal } from "../support/service.js";

const FOLDER = fixture("ordinary-secrets");
const LIBRARIES = ["django==5.2.*", "httpx==0.28.*"];
const { path: interpreter, lack } = python("3.12", [...WEB_MODULES, "pydantic"]);

/** A folder for PYTHONPATH with the libraries that the test interpreters lack. */
function libraries(): Promise<string> {
  const name = LIBRARIES.join("-").replace(/[=*]/g, "");
  return pipInstalled(name, ["--only-binary=:all:", "--python-version=3.12", ...LIBRARIES]);
}

function serve(module: string, env: Record<string, string> = {}): Promise<LocalService> {
  const command = ["python", "-m", "gunicorn", `${module}:app`, "--bind", "{host}:{port}"];
  return startLocal({ app: { folder: FOLDER, command, workers: 1 }, python: interpreter, env });
}

const at = (mark: string, file = "views.py") => ({ file, line: markIn(join(FOLDER, file), mark).line });

/** Every secret of the fixture has these two letters in it, and nothing else does. */
const leaks = (answers: unknown) => JSON.stringify(answers).match(/.{0,60}Zq.{0,20}/g) ?? [];

function post({ port }: LocalService, view: string): Promise<Response> {
  return fetch(`http://127.0.0.1:${port}/${view}?token=Zq80&page=2`, {
    method: "POST",
    headers: { Cookie: "theme=dark; visitor=Zq81cookie9", Authorization: "Bearer Zq82" },
    body: new URLSearchParams({ user: "alice", password: "Zq83", pwd: "Zq84" }),
  });
}

/** Runs `look` while the view is stopped at its mark. */
async function stopped(service: LocalService, place: Answer, view: string, look: (mcp: Mcp, stop: Answer) => unknown) {
  await using mcp = await Mcp.attached(service);
  await mcp.call("set_breakpoint", place);
  const reply = post(service, view);
  await look(mcp, await mcp.stop());
  await mcp.call("continue");
  expect((await reply).status).toBe(200);
}

/** The variables and what they hold. Deeper than this lie only the server's own objects, which refer to each other. */
async function expanded(mcp: Mcp, variables: Answer[], depth = 4): Promise<Answer[]> {
  const all = [...variables];
  for (const { ref, name } of depth > 0 ? variables : []) {
    if (!ref || /resolver_match|wsgi\.errors/.test(name)) continue;
    for (let next = 0; next !== null; ) {
      const page = await mcp.call("variables", { ref, start: next });
      all.push(...(await expanded(mcp, page.variables, depth - 1)));
      next = page.next_start;
    }
  }
  return all;
}

describeUnless(lack, "secrets in ordinary places", () => {
  let service: LocalService;
  beforeAll(async () => {
    service = await serve("views", { PYTHONPATH: await libraries() });
  });
  afterAll(() => service?.stop());

  const KEPT: Record<string, Record<string, string>> = {
    incoming: { jar: "{'theme': [redacted], 'visitor': [redacted]}", copied: "'theme': 'dark'", form: "['alice']" },
    clients: { sent: "'text/csv'", parsed: "netloc='app:[redacted]@db'", variables: "'eu-west-1'", other: "'ping'" },
    texts: { odbc: "Uid=app;Pwd=[redacted];", xml: "<user>app</user>", sentry: "@o1.ingest.sentry.io/1" },
  };

  it.each(Object.keys(KEPT))("are masked at a stop in %s, at any depth and when evaluated", async (view) => {
    await stopped(service, at(view), view, async (mcp, stop) => {
      expect(leaks(await expanded(mcp, stop.locals))).toEqual([]);
      for (const [name, kept] of Object.entries(KEPT[view] ?? {})) expect(localsOf(stop)[name]).toContain(kept);
      const results = [];
      for (const { name } of stop.locals) results.push(await mcp.call("evaluate", { expression: name }));
      results.push(await mcp.call("evaluate", { expression: "locals()" }));
      expect(leaks(results)).toEqual([]);
    });
  });

  it.each(Object.keys(KEPT))("are masked in a snapshot of %s", async (view) => {
    await using mcp = await Mcp.on(service);
    const { file, line } = at(view);
    let isTaken = false;
    const taking = mcp.call("snapshot", { container: service.target, at: [`${file}:${line}`] }).finally(() => {
      isTaken = true;
    });
    while (!isTaken) await (await post(service, view)).text();
    const [{ locals }] = (await taking).snapshots;
    expect(locals.length).toBeGreaterThan(10);
    expect(leaks(locals)).toEqual([]);
  });

  it("are masked in a logpoint", async () => {
    await using mcp = await Mcp.attached(service);
    const log_message = "{sent} {outgoing.headers} {parsed} {variables} {command} {pwd} {(1234, pw)}";
    await mcp.call("set_breakpoint", { ...at("clients"), log_message });
    await post(service, "clients");
    let output = "";
    await expect
      .poll(async () => (output += JSON.stringify(await mcp.call("output"))), { timeout: 30_000 })
      .toContain("(1234, [redacted])");
    expect(leaks(output)).toEqual([]);
  });

  it("are masked in the message of an exception that the frame raises", async () => {
    await using mcp = await Mcp.on(service);
    const input = { container: service.target, exception: "ValueError", request: "GET /failing" };
    const { snapshots } = await mcp.call("snapshot", input);
    expect(snapshots[0].exception.message).toBe("cannot connect to postgres://app:[redacted]@db/x with [redacted]");
  });

  it("are masked in Flask's cookies under another name", async () => {
    await using flask = await serve("flask_views");
    await stopped(flask, at("incoming", "flask_views.py"), "incoming", async (mcp, stop) => {
      expect(localsOf(stop).visitor).toBe("'[redacted]'");
      expect(leaks(await expanded(mcp, stop.locals))).toEqual([]);
    });
  });

  it("do not hide the harmless values beside them", async () => {
    await stopped(service, at("harmless"), "harmless", async (mcp, stop) => {
      const masked = stop.locals.filter(({ redacted }: Answer) => redacted).map(({ name }: Answer) => name);
      expect(masked.sort()).toEqual(["api_key", "order", "request", "user"]); // the request's query has a token
      const { result, ref } = await mcp.call("evaluate", { expression: "folder, api_key" });
      expect(result).toBe("('/data', [redacted])");
      const { variables } = await mcp.call("variables", { ref });
      expect(variables.map(({ value }: Answer) => value)).toEqual(["'/data'", "[redacted]"]);
    });
  });

  it("leave an object its own repr at the prompt, unless that shows one, and then it says so", async () => {
    await using prompt = await start(["attach", ...about(service), "-b", `views.py:${at("harmless").line}`]);
    await prompt.until(/Waiting for a request/);
    const reply = post(service, "harmless");
    prompt.child.stdin.end("p (path, next_page_token)\np user\np order\ncontinue\n");
    await Promise.all([prompt.exited, reply]);
    expect(prompt.stdout).toContain("(PurePosixPath('/data/x.csv'), 'page-2')");
    expect(prompt.stdout).toContain("<User: alice>");
    expect(prompt.stdout).toContain(
      "Order(number=7, buyer=<User: alice>)  # __repr__ withheld, as it could show a secret",
    );
    expect(prompt.stdout).not.toContain("Zq02");
  });
});
