import { spawn } from "node:child_process";
import { executable, Running } from "../../test/support/podbreak.js";
import { ms, ROUNDS, type Row, Samples } from "../report.js";

const HELLO = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "0" } };
const MESSAGES = [
  { id: 1, method: "initialize", params: HELLO },
  { method: "notifications/initialized" },
  { id: 2, method: "tools/list" },
];

/** Settings such as NODE_EXTRA_CA_CERTS add the same time to every start of Node, which would flatter the ratios. */
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("NODE_")));
const node = (...args: string[]) => new Running(spawn(process.execPath, args, { env }));

export async function startup(): Promise<Row[]> {
  const samples = new Samples();
  const podbreak = await executable();
  for (let round = 0; round < 5 * ROUNDS; round++) {
    await samples.time("node", () => node("-e", "0").exited);
    await samples.time("--help", () => node(podbreak, "--help").exited);
    const began = performance.now();
    await using server = node(podbreak, "mcp");
    for (const message of MESSAGES) server.type(JSON.stringify({ jsonrpc: "2.0", ...message }));
    await server.until(/debugpy_wait_for_stop.*"id":2\}\n/);
    samples.add("mcp until tools/list", performance.now() - began);
  }
  const bare = samples.median("node");
  return Object.entries({ "--help": 2, "mcp until tools/list": 6 }).map(([name, under]) => ({
    measure: `podbreak ${name}, times node -e 0`,
    detail: `${ms(samples.median(name))} / ${ms(bare)}`,
    value: samples.median(name) / bare,
    goal: { under },
  }));
}
