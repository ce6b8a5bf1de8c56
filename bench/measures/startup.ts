import { run } from "../../test/support/command.js";
import { executable, start } from "../../test/support/podbreak.js";
import { ms, ROUNDS, type Row, Samples } from "../report.js";

const HELLO = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "0" } };
const MESSAGES = [
  { id: 1, method: "initialize", params: HELLO },
  { method: "notifications/initialized" },
  { id: 2, method: "tools/list" },
];

export async function startup(): Promise<Row[]> {
  const samples = new Samples();
  const podbreak = await executable();
  for (let round = 0; round < 5 * ROUNDS; round++) {
    await samples.time("node", () => run([process.execPath, "-e", "0"]));
    await samples.time("--help", () => run([process.execPath, podbreak, "--help"]));
    const began = performance.now();
    await using server = await start(["mcp"]);
    for (const message of MESSAGES) server.type(JSON.stringify({ jsonrpc: "2.0", ...message }));
    await server.until(/debugpy_wait_for_stop.*"id":2\}\n/);
    samples.add("mcp until tools/list", performance.now() - began);
  }
  const node = samples.median("node");
  return Object.entries({ "--help": 2, "mcp until tools/list": 6 }).map(([name, under]) => ({
    measure: `podbreak ${name}, times node -e 0`,
    detail: `${ms(samples.median(name))} / ${ms(node)}`,
    value: samples.median(name) / node,
    goal: { under },
  }));
}
