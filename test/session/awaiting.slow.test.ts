import { afterAll, beforeAll, expect, it } from "vitest";
import { libraries } from "../support/libraries.js";
import { localsOf, Mcp } from "../support/mcp.js";
import { type Postgres, startPostgres } from "../support/postgres.js";
import { PYTHON_VERSIONS } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type Service, startLocal } from "../support/service.js";
import { answerTo, LEDGER, mark } from "../support/situations.js";

const CLIENTS = 6;
const STOPS = 10;
const ROWS = "(await session.execute(text('SELECT number FROM entries ORDER BY 1'))).scalars().all()";

/** Other requests, until the function that it gives is called. That gives their count, and the wrong answers. */
function load(service: Service) {
  let [next, isOn] = [1000, true];
  const wrong: unknown[] = [];
  const clients = Array.from({ length: CLIENTS }, async () => {
    while (isOn) {
      const number = next++;
      const { body } = await service.get(`/entries/${number}`);
      if (body !== JSON.stringify({ rows: [number], owner: number, others_ran: false })) wrong.push(body);
    }
  });
  return async () => {
    isOn = false;
    await Promise.all(clients);
    return { count: next - 1000, wrong };
  };
}

describeUnless(libraries("postgres").lack, "`await` at a stop, against PostgreSQL", () => {
  let postgres: Postgres;
  beforeAll(async () => {
    postgres = await startPostgres();
    await postgres.sql("CREATE TABLE entries (number int)");
  });
  afterAll(() => postgres?.stop());

  const cases = PYTHON_VERSIONS.flatMap((version) => ["asyncio", "uvloop"].map((loop) => ({ version, loop })));
  it.each(cases)("runs in the request's transaction under load, on $version with $loop", async ({ version, loop }) => {
    const { python, env, install } = libraries(`async${version}`, version);
    await install();
    const DATABASE_URL = `postgresql+asyncpg://postgres@127.0.0.1:${postgres.port}/postgres`;
    await using service = await startLocal({
      app: LEDGER,
      python,
      args: ["--loop", loop],
      env: { ...env, DATABASE_URL },
    });
    await answerTo(service, "/entries/1000");
    await using mcp = await Mcp.attached(service);
    const evaluate = (expression: string, more = {}) => mcp.attempt("evaluate", { expression, ...more });
    await mcp.call("set_breakpoint", { ...mark("written", LEDGER), condition: "number < 1000" });
    const endLoad = load(service);

    for (let number = 1; number <= STOPS; number++) {
      const answer = answerTo(service, `/entries/${number}`);
      expect(localsOf(await mcp.stop()).session).toBe("AsyncSession(in a transaction)");
      expect((await evaluate("type(asyncio.get_running_loop()).__module__")).result).toContain(loop);
      expect(await evaluate(ROWS)).toMatchObject({ result: `[${number}]` });
      expect(await evaluate("await session.execute(text('INSERT INTO entries VALUES (-1)'))")).toMatchObject({
        ok: true,
      });
      expect((await evaluate("await asyncio.sleep(0.02, owner.get())")).result).toBe(`${number}`);
      expect((await evaluate("await asyncio.Event().wait()", { timeout_s: 0.05 })).error.code).toBe("TIMEOUT");
      await mcp.call("continue");
      expect(await answer).toEqual({ rows: expect.arrayContaining([number, -1]), owner: number, others_ran: false });
    }

    const { count, wrong } = await endLoad();
    expect(wrong).toEqual([]);
    expect(count).toBeGreaterThan(CLIENTS * 2);
    expect(await postgres.sql("SELECT count(*) FROM entries")).toBe("0\n");

    await mcp.call("set_breakpoint", { function: "sqlalchemy.orm.Session.rollback" });
    const last = answerTo(service, "/entries/1001");
    await mcp.stop();
    expect((await evaluate("await self.nothing()")).error.message).toContain("inside a greenlet");
    await mcp.call("session_stop");
    expect((await last).rows).toEqual([1001]);
    expect(await service.logs()).toBe("");
  });
});
