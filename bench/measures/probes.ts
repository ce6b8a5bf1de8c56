import { Mcp } from "../../test/support/mcp.js";
import { lineOf } from "../../test/support/services/apps.js";
import { startContainer } from "../../test/support/services/container.js";
import type { Service } from "../../test/support/services/shape.js";
import { median, ms, ROUNDS, type Row } from "../report.js";
import { FOR_STOCK, Stock } from "../stock.js";
import { figure, imageOf, WITH_LARGE_HEAP, workload } from "../workloads.js";

const { app, file } = workload("probed.py");
const line = lineOf(file, "# mark: price");
const FALSE = "number < 0";
const PASSES = 5000;

const us = (value: number) => `${value.toFixed(1)} µs`;

/** What a probe that does not fire costs the service. */
export async function probes(): Promise<Row[]> {
  return [...(await passCosts()), ...(await gilHolds())];
}

async function perPass(service: Service): Promise<number> {
  const samples = [];
  for (let round = 0; round < 3 * ROUNDS; round++) samples.push(await figure(service, `/passes/${PASSES}`));
  return median(samples);
}

async function passCosts(): Promise<Row[]> {
  await using peer = await startContainer({ app, ...FOR_STOCK });
  await using stock = await Stock.prepare(peer);
  await stock.attach(1, "/app/probed.py", line, FALSE);
  const theirs = await perPass(peer);

  const rows: Row[] = [];
  for (const version of ["3.11", "3.12", "3.14"] as const) {
    await using service = await startContainer({ app, image: imageOf(version) });
    await using mcp = await Mcp.attached(service);
    const unmet = { "a false condition": { condition: FALSE }, "an unmet hit count": { hit_condition: "1000000000" } };
    for (const [name, options] of Object.entries(unmet)) {
      await mcp.call("set_breakpoint", { file, line, ...options });
      const value = await perPass(service);
      const [{ verified }] = (await mcp.call("list_breakpoints")).breakpoints;
      if (!verified) throw new Error(`On ${version}, ${name} was switched off.`);
      const hasPeer = version === "3.12" && "condition" in options;
      const detail = hasPeer ? `stock debugpy ${us(theirs)}, ${(theirs / value).toFixed(1)} times as much` : "";
      rows.push({ measure: `${version}: µs a pass, ${name}`, detail, value, goal: { under: 20 } });
    }
  }
  return rows;
}

/** The longest that a thread which wakes each millisecond has to wait, beside 1 GB of small objects and 1,000 greenlets. */
async function gilHolds(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [version, image] of [["3.11", "old-servers"] as const, ["3.12", "servers"] as const]) {
    await using service = await startContainer({ app, image, ...WITH_LARGE_HEAP });
    await using mcp = await Mcp.on(service);
    const container = service.target;
    const actions = {
      stacks: () => mcp.call("stacks", { container }),
      "a snapshot": () => mcp.call("snapshot", { container, at: [`${file}:${line}`], request: "/passes/1" }),
      "a session with a breakpoint": async () => {
        await mcp.call("attach", { container });
        await mcp.call("set_breakpoint", { file, line });
        await mcp.call("session_stop");
      },
    };
    for (const [name, act] of Object.entries(actions)) {
      const waits = [];
      for (let round = 0; round < ROUNDS; round++) {
        await figure(service, "/wait");
        await act();
        waits.push(await figure(service, "/wait"));
      }
      rows.push({
        measure: `${version}: longest ms without the GIL, ${name}`,
        detail: `median ${ms(median(waits))}`,
        value: Math.max(...waits),
        goal: { under: 50 },
      });
    }
  }
  return rows;
}
