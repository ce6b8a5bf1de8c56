/** Wagtail's own project template, on Django and gunicorn. The failures are those of the pinned release. */
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it, vi } from "vitest";
import { run } from "../support/command.js";
import { docker } from "../support/docker.js";
import { libraries } from "../support/libraries.js";
import { type Answer, localsOf } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { fixture } from "../support/service.js";
import { Application, applicationLack, copySource } from "./application.js";
import { itIsFound, itIsLeftAsFound } from "./in-common.js";

const PASSWORD = "correct-horse-91";
const CSRF = "k".repeat(32);
const COPY = "wagtail/admin/views/pages/copy.py";
const SERVE = [
  "python manage.py migrate -v0",
  "python manage.py createsuperuser --noinput --username ada --email ada@example.com",
  "exec python -m gunicorn mysite.wsgi --bind 127.0.0.1:{port} --workers 2 --timeout 600 --access-logfile -",
];
const ENQUEUE = "wagtail.tasks.update_reference_index_task.enqueue('home', 'HomePage', 404).id";

async function checkOut(root: string): Promise<string> {
  const { folder, python, env } = libraries("wagtail", "3.12");
  const site = join(root, "site");
  mkdirSync(site);
  await run([python, "-B", "-m", "wagtail.bin.wagtail", "start", "mysite", site], { env });
  copyFileSync(join(fixture("wagtail-site"), "local.py"), join(site, "mysite/settings/local.py"));
  await copySource(folder, "wagtail", root);
  return site;
}

describeUnless(applicationLack, "Wagtail", () => {
  const app = new Application({
    set: "wagtail",
    checkOut,
    command: ["sh", "-c", SERVE.join(" && ")],
    env: { DJANGO_SETTINGS_MODULE: "mysite.settings.production", DJANGO_SUPERUSER_PASSWORD: PASSWORD },
    health: "/",
    database: "/tmp/site.sqlite3",
  });
  let session = "";
  const headers = () => ({
    Cookie: `csrftoken=${CSRF}; sessionid=${session}`,
    "X-CSRFToken": CSRF,
    "Content-Type": "application/x-www-form-urlencoded",
  });
  const get = (path: string) => app.send(path, { headers: headers() });
  const post = (path: string, body: string) => app.send(path, { method: "POST", headers: headers(), body });
  const copyPage = () => post("/admin/pages/3/copy/", "new_title=Second");
  const failing = () => app.place(COPY, 'request.POST["new_parent_page"]');

  beforeAll(async () => {
    const { headers: answered } = await post("/admin/login/", `username=ada&password=${PASSWORD}`);
    session = /sessionid=(\w+)/.exec(`${answered["set-cookie"]}`)?.[1] ?? "";
    expect(session).not.toBe("");
    // A worker loads its URLs and templates at its first request.
    const warm = "django.test.Client().get('/search/?query=a', SERVER_NAME='localhost').status_code";
    expect(await app.cli(["exec", app.target, `import django.test; ${warm}`])).toBe("All 2 workers\n  200\n");
  });

  itIsFound(app, {
    mappings: ["wagtail -> /libraries/site-packages/wagtail", "site -> /app"],
    workers: 2,
    health: "/",
  });

  it("has a failing POST captured with its form and its user, and with no credential", async () => {
    const shown = await app.during(["snapshot", app.target, "--status", "5xx"], copyPage);
    expect(shown).toContain(`Captured at ${failing().text} in post`);
    expect(shown).toContain("MultiValueDictKeyError: 'new_parent_page'");
    expect(shown).toMatch(/request += .*QueryDict\(\{'new_title': \['Second'\]\}\).*username='ada'/);
    for (const secret of [session, CSRF, "pbkdf2"]) expect(shown).not.toContain(secret);
  });

  it("has that failure in its log, and planned from there", async () => {
    await copyPage();
    expect(await app.cli(["logs", app.target])).toContain("Internal Server Error: /admin/pages/3/copy/");
    const { failures, targets } = await app.ask("breakpoint_plan");
    expect(failures[0].endpoint).toBe("POST /admin/pages/3/copy/");
    expect(targets[0]).toMatchObject({ line: failing().line, function: "CopyView.post", confidence: "high" });
  });

  it("has a failing search replayed from the log, for one whose checkout is only the site", async () => {
    expect((await get("/search/?query=%22")).status).toBe(500);
    const shown = await app.cli(["snapshot", app.target, "--replay", "--source", "site"]);
    expect(shown).toContain(`Captured at ${app.place("site/search/views.py", "paginator.page(page)").text}`);
    expect(shown).toMatch(/search_query += '"'/);
  });

  it("has Wagtail's view in the stack of a failure that passes none of the site's code", async () => {
    const shown = await app.during(["snapshot", app.target, "--status", "5xx", "--source", "site"], copyPage);
    expect(shown).toMatch(new RegExp(`^  post +/libraries/site-packages/${failing().text}`, "m"));
  });

  it("has the errors of a form that was refused", async () => {
    const watch = ["snapshot", app.target, "--at", "views.pages.edit.EditView.form_invalid"];
    const shown = await app.during(watch, () => post("/admin/pages/3/edit/", "title=&slug=home"));
    expect(shown).toContain("'title': ErrorList('This field is required.', code=required)");
  });

  it("has the reason for a 400 of its REST API", async () => {
    const { probe_id } = await app.ask("snapshot", { status: "400", wait: false });
    await get("/admin/api/main/pages/?limit=many");
    const [capture] = (await app.mcp.call("snapshot", { probe_id })).snapshots;
    expect(capture).toMatchObject({
      function: "paginate_queryset",
      exception: { message: "limit must be a positive integer", cause: { message: expect.stringContaining("'many'") } },
    });
    expect(localsOf(capture).queryset).toMatch(/^PageQuerySet\(Page, not evaluated/);
  });

  it("has a wrong answer explained by a recording", async () => {
    const request = ["--request", "GET /search/?query=home&page=two"];
    const shown = await app.cli(["record", app.target, ...request, "--save", "search.json"]);
    expect(shown).toMatch(/swallowed +site\/search\/views\.py:\d+ .*PageNotAnInteger/);
    expect(shown).toMatch(/Queries[\s\S]*site\/search\/views\.py:\d+ +SELECT .*FROM "wagtailcore_page"/);
    expect(await app.cli(["view", "search.json", "--history", "search.page"])).toContain("page = 'two'");
  });

  it("has the view of a large admin page in its summary, and no caught exception as raised", async () => {
    const shown = await app.during(["record", app.target, "--only", "GET /admin/*"], () => get("/admin/pages/3/edit/"));
    expect(shown).toMatch(/EditView\.dispatch\(.*page_id=3/);
    expect(shown).not.toMatch(/^ {2}raised /m);
  });

  it("has a hang named by its request, its line and the database", async () => {
    expect(await app.cli(["stacks", app.target])).toMatch(/^Healthy/);
    let reply: Promise<unknown>;
    {
      await using _ = await app.lockDatabase();
      const slow = await app.during(["snapshot", app.target, "--slower-than", "2s"], async () => {
        reply = get("/").then(({ status }) => status);
      });
      expect(slow).toMatch(/Captured at wagtail\/models\/sites\.py:\d+ in get_site_for_hostname/);
      expect((await app.ask("stacks")).summary).toMatch(
        /serving GET \/, waits in get_site_for_hostname .* for the database/,
      );
    }
    expect(await reply).toBe(200);
  });

  it("has the time of a slow page in Wagtail's own functions", async () => {
    const { functions } = await app.under(
      () => get("/admin/pages/3/edit/"),
      () => app.ask("profile", { duration_s: 20 }),
    );
    expect(functions.map(({ file }: Answer) => file)).toContainEqual(
      expect.stringContaining(join(app.root, "wagtail/admin")),
    );
  });

  it("has a leak found among its objects", async () => {
    const keep = "lambda **_: kept.append(bytes(1000))";
    const leak = `search.views.kept = kept = []; django.core.signals.request_started.connect(${keep}, weak=False, dispatch_uid='leak')`;
    await app.ask("exec", { code: leak });
    const shown = await app.under(
      () => get("/"),
      () => app.cli(["heap", app.target, "--duration", "9"]),
    );
    await app.ask("exec", { code: "django.core.signals.request_started.disconnect(dispatch_uid='leak')" });
    expect(shown).toMatch(/^search\.views\.kept grew by \d+ items/);
  });

  it("has a failing job recorded in its task worker", async () => {
    const work = "echo $$ >/tmp/worker; exec python manage.py db_worker --no-startup-delay --no-reload";
    const running = docker("exec", app.container.name, "sh", "-c", `${work} >/proc/1/fd/1 2>&1`).catch(() => {});
    const [{ pid: web }] = (await app.ask("exec", { code: "0" })).results;
    const enqueue = () => app.ask("exec", { code: `import wagtail.tasks; ${ENQUEUE}`, pid: web });
    await enqueue();
    await vi.waitUntil(async () => (await app.container.logs()).includes("HomePage matching query"), {
      timeout: 120_000,
      interval: 500,
    });
    const pid = (await app.container.exec("cat", "/tmp/worker")).trim();
    const shown = await app.during(
      ["record", app.target, "--pid", pid, "--at", "update_reference_index_task", "--raises"],
      enqueue,
    );
    await Promise.all([app.container.exec("sh", "-c", `kill ${pid}`), running]);
    expect(shown).toMatch(/raised +wagtail\/tasks\.py:\d+ .*DoesNotExist: HomePage matching query does not exist/);
    expect(shown).toContain("update_reference_index_task(app_label='home', model_name='HomePage', pk=404)");
  });

  it("is stopped at the prompt, where the ORM answers and a step tells of the exception", async () => {
    await using prompt = await app.begin(["attach", app.target, "-b", failing().text]);
    await prompt.until(/Breakpoint 1/);
    const reply = copyPage();
    await prompt.until(/Stopped at/);
    prompt.type("p self.page.get_parent()");
    await prompt.until(/<Page: Root>/);
    prompt.type("next");
    await prompt.until(/post raised MultiValueDictKeyError: 'new_parent_page'/);
    prompt.type("quit");
    expect([await prompt.exited, (await reply).status]).toEqual([0, 500]);
  });

  it("has a management command stopped in", async () => {
    const at = ["-b", "wagtail.management.commands.fixtree.Command.handle"];
    const shown = await app.cli(
      ["run", "--in", app.target, "manage.py", ...at, "--", "fixtree", "--full"],
      "p options['full']\nquit\n",
    );
    expect(shown).toMatch(/Stopped at wagtail\/management\/commands\/fixtree\.py:\d+ in handle[\s\S]*^True$/m);
  });

  it("has a fix tried on the failing POST, with its session, and taken back", async () => {
    await using patch = await app.begin(["patch", app.target, "--watch", "--resend"]);
    await patch.until(/Armed/, "stderr");
    await copyPage();
    await patch.until(/Each save is applied/, "stderr");
    app.edit(COPY, 'request.POST["new_parent_page"]', 'request.POST.get("new_parent_page", 1)');
    expect(await patch.until(/copy\/: 500 → \d+/)).toMatch(/CopyView\.post[\s\S]*Live in 2 workers[\s\S]*500 → 200/);
    patch.child.kill("SIGINT");
    await patch.exited;
    expect((await copyPage()).status).toBe(500);
  });

  itIsLeftAsFound(app, "/");
});
