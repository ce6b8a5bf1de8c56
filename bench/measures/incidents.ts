import { setTimeout as delay } from "node:timers/promises";
import { mounted } from "../../test/support/libraries.js";
import { Mcp } from "../../test/support/mcp.js";
import { about, start } from "../../test/support/podbreak.js";
import { type Service, startContainer } from "../../test/support/service.js";
import { median, ms, ROUNDS, type Row, Samples } from "../report.js";
import { ALIKE } from "../twins.js";
import { figure, WITH_LARGE_HEAP, workload } from "../workloads.js";

const WINDOW_S = 10;

/** What `profile` and `heap` cost the service. */
export async function incidents(): Promise<Row[]> {
  return [await underProfile(), ...(await underHeap("3.11", "old-servers")), ...(await underHeap("3.12", "servers"))];
}

/**
 * Django serves flat out on one core, which py-spy has to share. The machine's speed drifts by more than is being
 * measured, so the speed is a product: the share of the core that the service keeps, and what it gets done in a second
 * of CPU time beside a twin on the same core.
 */
async function underProfile(): Promise<Row> {
  const options = await mounted("orders3.12", "3.12", { app: workload("recorded.py").app, ...ALIKE });
  await using service = await startContainer(options);
  await using twin = await startContainer(options);
  const served = async (each: Service): Promise<[count: number, cpu: number]> =>
    JSON.parse((await each.get(`/count?${WINDOW_S}`)).body);
  async function speed(): Promise<[share: number, speed: number]> {
    const share = (await served(service))[1] / WINDOW_S;
    const [[count, cpu], [twinCount, twinCpu]] = await Promise.all([served(service), served(twin)]);
    return [share, (share * count * twinCpu) / (cpu * twinCount)];
  }
  const [samples, [, untouched]] = [new Samples(), await speed()];
  for (let round = 0; round < ROUNDS; round++) {
    await using running = await start(["profile", ...about(service), "--duration", `${2 * WINDOW_S}`, "-o", "json"]);
    await running.until(/Armed/, "stderr");
    const [share, profiled] = await speed();
    samples.add("share", share);
    samples.add("speed", profiled / untouched);
    await running.exited;
    if (!(JSON.parse(running.stdout).samples > 100)) throw new Error(`Too little was sampled: ${running.stdout}`);
  }
  const detail = `it keeps ${samples.median("share").toFixed(3)} of the core`;
  return { measure: "speed under profile", detail, value: samples.median("speed"), goal: { atLeast: 0.95 } };
}

/** A thread that wakes each millisecond sees how long it waits, beside 1 GB of small objects. */
async function underHeap(version: string, image: "servers" | "old-servers"): Promise<Row[]> {
  await using service = await startContainer({ app: workload("probed.py").app, image, ...WITH_LARGE_HEAP });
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
