import { afterAll, beforeAll, expect, it } from "vitest";
import { libraries } from "../support/libraries.js";
import { type Answer, Mcp } from "../support/mcp.js";
import { type Postgres, startPostgres } from "../support/postgres.js";
import { PYTHON_VERSIONS, python, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { startLocal } from "../support/service.js";
import { gunicorn, uvicorn } from "./orders.js";

describeUnless(libraries("postgres").lack, "a recording", () => {
  let postgres: Postgres;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres?.stop());

  it.each(PYTHON_VERSIONS)("on Python %s has each driver's query and each client's call once", async (version) => {
    const { python: interpreter, env, install } = libraries(`orders${version}`, version);
    await install();
    await using service = await startLocal({
      app: uvicorn("clients:app"),
      python: interpreter,
      env: { ...env, DATABASE_PORT: `${postgres.port}` },
    });
    await using mcp = await Mcp.on(service);
    const record = async (request: string) =>
      (await mcp.call("record", { container: service.target, request })).recording;

    await service.get("/drivers"); // SQLAlchemy's first connection asks the server about itself
    const { queries } = await record("/drivers");
    const marked = queries.filter(({ statement }: Answer) => statement.includes("by_"));
    expect(marked.map(({ statement, count }: Answer) => `${count} ${statement}`)).toEqual([
      "1 SELECT %s::int AS by_psycopg",
      "1 SELECT 1 AS by_async_psycopg",
      "1 SELECT %s AS by_psycopg2",
      "1 SELECT $1::int AS by_asyncpg",
      "2 SELECT 1 AS by_sqlalchemy",
    ]);
    expect(marked.every(({ file }: Answer) => file.endsWith("clients.py"))).toBe(true);

    const outgoing = [...(await record("/sync-clients")).outgoing, ...(await record("/async-clients")).outgoing];
    const base = `http://127.0.0.1:${service.port}`;
    expect(
      outgoing.map(({ count, method, url, status }) => `${count} ${method} ${url.replace(base, "")} ${status}`),
    ).toEqual([
      "1 GET /health?by=requests&api_key=[redacted] 200",
      "1 POST /health?by=httpx 405",
      "1 GET /health?by=urllib 200",
      "1 GET /missing?by=http.client 404",
      "1 GET /health?by=httpx 200",
      "1 GET /health?by=aiohttp 200",
    ]);
  });

  it.each(PYTHON_VERSIONS)("on Python %s has the statements that go straight to sqlite3", async (version) => {
    await using service = await startLocal({
      app: gunicorn("on_flask:app"),
      python: python(version, WEB_MODULES).path,
    });
    await using mcp = await Mcp.on(service);
    const { recording } = await mcp.call("record", { container: service.target, request: "/rows" });
    expect(recording.queries).toMatchObject([
      { statement: "CREATE TABLE parcel (id, grams)", count: 1 },
      { statement: "INSERT INTO parcel VALUES (?, ?)", count: 40 },
      { statement: "SELECT grams FROM parcel WHERE id = ? LIMIT 1", count: 1 },
    ]);
  });
});
