import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { REPOSITORY } from "../../test/support/lab.js";
import { mounted } from "../../test/support/libraries.js";
import { Mcp } from "../../test/support/mcp.js";
import { about, start } from "../../test/support/podbreak.js";
import { type App, type Service, startContainer } from "../../test/support/service.js";
import { median, ms, ROUNDS, type Row } from "../report.js";
import { ALIKE } from "../twins.js";

const appOf = (script: string): App => ({
  folder: join(REPOSITORY, "bench/workload"),
  command: ["python", script, "{host}", "{port}"],
  workers: 1,
});
const figure = async (service: Service, path: string) => Number((await service.get(path)).body);
const WINDOW_S = 10;

/** What `profile` and `heap` cost the service. */
export async function incidents(): Promise<Row[]> {
  return [await underProfile(), ...(await underHeap("3.11", "old-servers")), ...(await underHeap("3.12", "servers"))];
}

/**
 * Django serves flat out beside a twin on one core, so that the machine's mood hits both alike. py-spy's time comes out
 * of the service's half of that core.
 */
async function underProfile(): Promise<Row> {
  const options = await mounted("orders3.12", "3.12", { app: appOf("recorded.py"), ...ALIKE });
  await using service = await startContainer(options);
  await using twin = await startContainer(options);
  async function speed(): Promise<number> {
    const [ours = 0, theirs = 0] = await Promise.all([service, twin].map((each) => figure(each, `/count?${WINDOW_S}`)));
    return ours / theirs;
  }
  const [ratios, untouched] = [[] as number[], await speed()];
  for (let round = 0; round < ROUNDS; round++) {
    await using running = await start(["profile", ...about(service), "--duration", `${WINDOW_S}`, "-o", "json"]);
    await running.until(/Armed/, "stderr");
    ratios.push((await speed()) / untouched);
    await running.exited;
    if (!(JSON.parse(running.stdout).samples > 100)) throw new Error(`Too little was sampled: ${running.stdout}`);
  }
  const detail = `at worst ${Math.min(...ratios).toFixed(2)}`;
  return { measure: "speed under profile, with half a core", detail, value: median(ratios), goal: { atLeast: 0.95 } };
}

/** A thread that wakes each millisecond sees how long it waits, beside 1 GB of small objects. */
async function underHeap(version: string, image: "servers" | "old-servers"): Promise<Row[]> {
  const runFlags = ["--memory=2g", "--cpus=2", "--pids-limit=128"];
  await using service = await startContainer({ app: appOf("probed.py"), image, env: { HEAP_MB: "1024" }, runFlags });
  await using mcp = await Mcp.on(service);
  const [waits, resident] = [[] as number[], await figure(service, "/leak/0")];
  for (let round = 0; round < ROUNDS; round++) {
    await figure(service, "/wait");
    let isOn = true;
    const watching = mcp.call("heap", { container: service.target, duration_s: 3 }).finally(() => {
      isOn = false;
    });
    for (; isOn; await delay(100)) await figure(service, "/leak/10");
    if ((await watching).growth[0]?.held_by !== "__main__.leaked") throw new Error("The leak was not found.");
    waits.push(await figure(service, "/wait"));
  }
  return [
    {
      measure: `${version}: longest ms without the GIL under heap`,
      detail: `median ${ms(median(waits))}`,
      value: Math.max(...waits),
      goal: { under: 50 },
    },
    {
      measure: `${version}: MB that heap adds at its peak, with the agent`,
      detail: `to ${resident.toFixed(0)} MiB`,
      value: ((await figure(service, "/peak")) - resident) * 1.048576,
      goal: { under: 20 },
    },
  ];
}
