/** Prefect's server, on FastAPI, uvicorn and async SQLAlchemy. The failures are those of the pinned release. */
import { randomUUID } from "node:crypto";
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { libraries } from "../support/libraries.js";
import { type Answer, localsOf } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { Application, applicationLack, copySource } from "./application.js";
import { itIsFound, itIsLeftAsFound } from "./in-common.js";

const FLOWS = "src/prefect/server/models/flows.py";
const HEALTH = "/api/health";
const JSON_TYPE = "Content-Type: application/json";
const TOO_FAR = '{"offset": 99999999999999999999999}';
const NEVER = "0 0 30 2 *";
/** greenlet's wheel needs it, and the lab's images have none. They are of this machine's Debian release. */
const LIBSTDCXX = `/usr/lib/${process.arch === "arm64" ? "aarch64" : "x86_64"}-linux-gnu/libstdc++.so.6`;

async function checkOut(root: string): Promise<string> {
  await copySource(libraries("prefect", "3.12").folder, "prefect", join(root, "src"));
  mkdirSync(join(root, "image"));
  writeFileSync(join(root, "image/.keep"), "");
  return join(root, "image");
}

describeUnless(applicationLack, "Prefect's server", () => {
  const app = new Application({
    set: "prefect",
    checkOut,
    command: ["python", "-m", "prefect", "server", "start", "--host", "127.0.0.1", "--port", "{port}", "--no-ui"],
    env: {
      DO_NOT_TRACK: "1",
      PREFECT_SERVER_ANALYTICS_ENABLED: "false",
      PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false",
      PREFECT_HOME: "/tmp/prefect",
      PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS: "5",
    },
    runFlags: [`--volume=${realpathSync(LIBSTDCXX)}:/usr/lib/libstdc++.so.6:ro`],
    health: HEALTH,
    database: "/tmp/prefect/prefect.db",
  });
  const post = (path: string, body: object | string) =>
    app.send(`/api${path}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
  const sending = (path: string, body: string) => ["--request", `POST /api${path}`, "-H", JSON_TYPE, "-d", body];
  const newFlow = () => post("/flows/", { name: randomUUID() });
  const query = () => app.place(FLOWS, "await session.execute(query)", "async def read_flows(");
  let flowId = "";

  beforeAll(async () => {
    flowId = JSON.parse((await post("/flows/", { name: "etl" })).body).id;
  });

  itIsFound(app, { mappings: ["src/prefect -> /libraries/site-packages/prefect"], workers: 1, health: HEALTH });

  it("has its background task groups taken for idle", async () => {
    const [{ tasks }] = (await app.ask("stacks", { all: true })).workers;
    const groups = tasks.filter(({ frames }: Answer) => frames[0].name === "__aexit__");
    expect(new Set(groups.map(({ state }: Answer) => state))).toEqual(new Set(["idle"]));
  });

  it("has a failing POST captured with its statement, and without the launcher's variables", async () => {
    const shown = await app.cli(["snapshot", app.target, "--status", "5xx", ...sending("/flows/filter", TOO_FAR)]);
    expect(shown).toContain(`Captured at ${query().text} in read_flows`);
    expect(shown).toContain("OverflowError: Python int too large to convert to SQLite INTEGER");
    expect(shown).toContain("= Select(flow, order_by=asc(flow.name), limit=200, offset=99999999999999999999999)");
    expect(shown).not.toMatch(/Locals of .*prefect\/cli/);
  });

  it("has that failure in its log, and planned from there", async () => {
    await post("/flows/filter", TOO_FAR);
    await expect.poll(() => app.cli(["logs", app.target]), { timeout: 60_000 }).toContain("OverflowError");
    expect(await app.cli(["plan", app.target])).toContain(
      `1. ${query().text} in read_flows (exception, high confidence)`,
    );
  });

  it("has each reason for a 422, and only that as raised", async () => {
    const request = { request: "POST /api/flows/", headers: [JSON_TYPE], body: '{"name": "a/b", "tags": 3}' };
    const [{ exception }] = (await app.ask("snapshot", { status: "422", ...request })).snapshots;
    expect(exception.message).toMatch(/'name'.*should match pattern[\s\S]*'tags'.*should be a valid list/);
    const { exceptions } = (await app.ask("record", request)).recording;
    expect(exceptions.filter(({ outcome }: Answer) => outcome === "raised")).toMatchObject([
      { type: "RequestValidationError" },
    ]);
  });

  it("has a wrong answer explained by a recording, in which an underscore is a wildcard", async () => {
    const filter = sending("/flows/filter", '{"flows": {"name": {"like_": "e_l"}}}');
    const shown = await app.cli(["record", app.target, ...filter, "--save", "flows.json"]);
    expect(shown).toMatch(new RegExp(`${query().text} +SELECT ... FROM flow WHERE lower\\(flow.name\\) LIKE`));
    expect(shown).toMatch(/Response\n +200 .*"name":"etl"/);
    expect(await app.cli(["view", "flows.json", "--history", "query"])).toContain(
      "Select(flow, where=flow.name.ilike('%e_l%')",
    );
  });

  it("has a hang named by its handler, and its time at the query", async () => {
    const insert = app.place(FLOWS, "await session.execute(insert_stmt)");
    const choice = { only: ["POST /api/flows/"], slower_than_s: 1, wait: false };
    const [recorder, slow] = [await app.ask("record", choice), await app.ask("snapshot", choice)];
    let reply: Promise<unknown>;
    {
      await using _ = await app.lockDatabase();
      reply = newFlow().then(({ status }) => status);
      const [capture] = (await app.mcp.call("snapshot", { probe_id: slow.probe_id })).snapshots;
      expect([capture.line, localsOf(capture).insert_stmt]).toEqual([
        insert.line,
        expect.stringMatching(/^Insert\(flow, values=/),
      ]);
      expect(await app.cli(["stacks", app.target])).toContain(
        `serving POST /api/flows/, waits in create_flow at flows.py:${insert.line} for the database.`,
      );
    }
    expect(await reply).toBe(201);
    const { slowest } = (await app.mcp.call("record", { probe_id: recorder.probe_id })).recording;
    expect(slowest[0]).toMatchObject({ file: insert.file, line: insert.line });
  });

  it("has the time of a slow route below its handler", async () => {
    const span = { history_start: "2020-01-01T00:00:00Z", history_end: "2020-06-01T00:00:00Z" };
    const history = () => post("/flow_runs/history", { ...span, history_interval_seconds: 3600 });
    await app.under(history, () => app.cli(["profile", app.target, "--duration", "20", "--save", "slow.svg"]));
    expect(app.place("slow.svg", "run_history").line).toBeGreaterThan(0);
  });

  it("has a leak put before a cache that is still filling", async () => {
    const keep = "event.listen(orm.Session, 'after_begin', lambda *_: kept.append(bytes(1000)))";
    await app.ask("exec", { code: `from sqlalchemy import event, orm; prefect.server.kept = kept = []; ${keep}` });
    const { growth } = await app.under(newFlow, () => app.ask("heap", { duration_s: 6 }));
    expect(growth[0]).toMatchObject({ held_by: "prefect.server.kept", type: "list" });
    expect(growth).toContainEqual(
      expect.objectContaining({ held_by: expect.stringContaining("_recently_seen_messages"), limit: 1000 }),
    );
  });

  it("has a query awaited in the worker, and at a stop", async () => {
    const code = `import sqlalchemy
async with prefect.server.database.provide_database_interface().session_context() as session:
    found = await session.execute(sqlalchemy.text("SELECT name FROM flow WHERE name = 'etl'"))
found.all()`;
    expect(await app.cli(["exec", app.target, code])).toContain("etl");

    await using prompt = await app.begin(["attach", app.target, "-b", query().text]);
    await prompt.until(/Breakpoint 1/);
    const reply = post("/flows/filter", { flows: { name: { any_: ["etl"] } } });
    await prompt.until(/Stopped at/);
    prompt.type("p [flow.name.upper() for flow in (await session.execute(query)).scalars()]");
    await prompt.until(/\['ETL'\]/);
    prompt.type("quit");
    expect([await prompt.exited, (await reply).status]).toEqual([0, 200]);
  });

  it("has a fix tried on the failing POST, and taken back", async () => {
    const request = { request: "POST /api/flows/filter", headers: [JSON_TYPE], body: TOO_FAR };
    const { recording } = await app.ask("record", request);
    app.edit(FLOWS, "query.offset(offset)", "query.offset(min(offset, 2**62))");
    expect(await app.ask("patch", { resend: recording.request.id })).toMatchObject({
      patched: [{ function: "read_flows" }],
      resent: { before: 500, after: 200 },
    });
    await app.ask("patch", { revert: true });
    expect((await post("/flows/filter", TOO_FAR)).status).toBe(500);
  });

  it("has a failing background job captured, with the schedule that fails it", async () => {
    const { probe_id } = await app.ask("snapshot", { exception: "CroniterBadDateError", wait: false });
    await post("/deployments/", { name: "never", flow_id: flowId, schedules: [{ schedule: { cron: NEVER } }] });
    const [{ exception, frames }] = (await app.mcp.call("snapshot", { probe_id })).snapshots;
    expect(exception.message).toBe("failed to find next date");
    expect(frames.map(({ name }: Answer) => name)).toContain("_collect_flow_runs");
    expect(JSON.stringify(frames)).toContain(`cron='${NEVER}'`);
  });

  it("has that failure stopped at in a program of its own", async () => {
    const code = `import asyncio, prefect.server.schemas.schedules as s; asyncio.run(s.CronSchedule(cron="${NEVER}").get_dates(1))`;
    await using prompt = await app.begin(["run", "--in", app.target, "--code", code]);
    expect(await prompt.until(/Locals/)).toMatch(/Stopped at src\/prefect\/_vendor\/croniter.*\nCroniterBadDateError/);
    prompt.type("quit");
    await prompt.exited;
  });

  itIsLeftAsFound(app, HEALTH);
});
