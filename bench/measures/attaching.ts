import { Mcp } from "../../test/support/mcp.js";
import { about, podbreakJson } from "../../test/support/podbreak.js";
import { APPS, SHOP_BUG } from "../../test/support/services/apps.js";
import { startContainer } from "../../test/support/services/container.js";
import { ms, ROUNDS, type Row, Samples } from "../report.js";
import { FOR_STOCK, Stock } from "../stock.js";

/** Two lines above the bug, so that there is room to step. */
const START = { file: SHOP_BUG.file, line: SHOP_BUG.line - 2 };
const PATH = "/orders/2";
const STEPS = 4;

export async function attaching(): Promise<Row[]> {
  const samples = new Samples();
  for (let round = 0; round < ROUNDS; round++) {
    await using mcp = await Mcp.start(["--source", APPS.shop.folder]); // so a fresh attach is its first call
    await stock(samples);
    await ours(samples, mcp);
    await using service = await startContainer({ app: APPS.shop });
    await service.get(SHOP_BUG.path);
    await samples.time("replay", async () => {
      if (!(await podbreakJson(["snapshot", ...about(service), "--replay"])).ok)
        throw new Error("Nothing was captured.");
    });
    for (let again = 0; again < 3; again++) {
      await samples.time("plan", () => mcp.call("breakpoint_plan", { container: service.target }));
      await samples.time("exec", () => service.exec("python", "-c", "pass"));
    }
  }
  const ratio = (measure: string, over: string, under: string, goal: Row["goal"]): Row => ({
    measure,
    detail: `${ms(samples.median(over))} / ${ms(samples.median(under))}`,
    value: samples.median(over) / samples.median(under),
    goal,
  });
  return [
    ratio("attach to a fresh container, stock over podbreak", "stock attach", "fresh", { atLeast: 10 }),
    ratio("attach again, stock over podbreak", "stock attach", "again", { atLeast: 25 }),
    ratio("a step with its whole stop, stock over podbreak", "stock step", "step", { atLeast: 28 }),
    ratio("stock's attach over the whole snapshot --replay", "stock attach", "replay", { atLeast: 6 }),
    ratio("breakpoint_plan over docker exec python -c pass", "plan", "exec", { under: 3 }),
  ];
}

async function ours(samples: Samples, mcp: Mcp): Promise<void> {
  await using service = await startContainer({ app: APPS.shop });
  for (const name of ["fresh", "again"]) {
    await samples.time(name, async () => {
      const { workers } = await mcp.call("attach", { container: service.target });
      await mcp.call("set_breakpoint", START);
      if (workers.length !== 2) throw new Error("A worker was not reached.");
    });
    const reply = service.get(PATH);
    await mcp.stop();
    for (let step = 0; step < STEPS; step++) await samples.time("step", () => mcp.call("step_over"));
    await mcp.call("session_stop");
    await reply;
  }
}

/** It reaches one worker, so its service has only one. */
async function stock(samples: Samples): Promise<void> {
  await using service = await startContainer({
    app: { ...APPS.shop, workers: 1 },
    args: ["--workers", "1"],
    ...FOR_STOCK,
  });
  const pid = Number((await service.get("/health")).headers["x-worker-pid"]);
  await using debugpy = await Stock.prepare(service);
  await samples.time("stock attach", () => debugpy.attach(pid, "/app/shop/pricing.py", START.line));
  const stopped = debugpy.stopped();
  service.get(PATH).catch(() => {}); // the container is removed with it still stopped
  const thread = await stopped;
  for (let step = 0; step < STEPS; step++) await samples.time("stock step", () => debugpy.step(thread));
}
