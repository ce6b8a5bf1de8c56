import { mounted } from "../../test/support/libraries.js";
import { Mcp } from "../../test/support/mcp.js";
import { PYTHON_VERSIONS } from "../../test/support/pythons.js";
import { startContainer } from "../../test/support/services/container.js";
import { median, ms, ROUNDS, type Row } from "../report.js";
import { ALIKE, compare } from "../twins.js";
import { workload } from "../workloads.js";

const { app } = workload("recorded.py");
/** Enough to tell 2% from noise. */
const PAIRS = 120 * ROUNDS;
/** One request is timed for each, and single times differ by a third. */
const RECORDINGS = 12 * ROUNDS;
const VERSIONS = process.env.BENCH_PYTHONS?.split(" ") ?? PYTHON_VERSIONS;

/**
 * What a recorder costs a Django handler with queries: while it waits, while it records, and afterwards.
 *
 * The view makes three queries and loops over 36 rows. It is served bare, and with a new project's middleware and a
 * signed-in user. Each figure is the median CPU time beside an untouched twin, in alternating pairs of requests. Most of
 * the recorder's own time goes to rendering values and to noticing which have changed. `BENCH_PYTHONS="3.9 3.12"`
 * chooses the versions.
 */
export async function recording(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const version of VERSIONS) rows.push(...(await onPython(version)));
  return rows;
}

async function onPython(version: string): Promise<Row[]> {
  const options = await mounted(`orders${version}`, version, { app, ...ALIKE });
  await using service = await startContainer(options);
  await using twin = await startContainer(options);
  await using mcp = await Mcp.on(service);
  const others = (count = PAIRS) => compare(service, twin, "/stock?other", count);
  await others(50);
  const [untouched, , before] = await others();
  const speed = async () => (await others())[2] / before;
  const arm = async () =>
    (await mcp.call("record", { container: service.target, only: ["X-Debug: me"], wait: false })).probe_id;

  const probe_id = await arm();
  const waiting = await speed();
  await service.get("/hold");
  const beside = await speed();
  await service.get("/release");
  if ((await mcp.call("record", { probe_id })).recording.truncated) throw new Error("The held recording ended early.");

  async function recorded(route: string) {
    const ratios = [];
    let [steps, usual] = [0, 0];
    for (let round = 0; round < RECORDINGS; round++) {
      const probe_id = await arm();
      [, usual] = await compare(service, twin, `${route}?other`, 5);
      ratios.push(before / (await compare(service, twin, `${route}?me`, 1))[2]);
      steps = (await mcp.call("record", { probe_id })).recording.steps;
    }
    return { detail: `as ${ms(usual)}, ${steps} steps`, value: median(ratios) };
  }
  const [bare, stock] = [await recorded("/bare"), await recorded("/stock")];
  await others(50);
  const percent = (relative: number) => 100 * (1 / relative - 1);
  return [
    {
      measure: `${version}: % added to other requests by waiting`,
      detail: `of ${ms(untouched)}`,
      value: percent(waiting),
      goal: { under: 2 },
    },
    {
      measure: `${version}: % added to other requests by recording`,
      detail: "",
      value: percent(beside),
      goal: { under: 15 },
    },
    { measure: `${version}: times as long, recorded in a stock project`, ...stock, goal: { under: 4 } },
    { measure: `${version}: times as long, recorded bare`, ...bare, goal: { under: 4 } },
    { measure: `${version}: speed after podbreak has left`, detail: "", value: await speed(), goal: { atLeast: 0.98 } },
  ];
}
