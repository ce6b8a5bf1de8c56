import { at, CARELESS } from "../../test/guard/careless.js";
import { Mcp } from "../../test/support/mcp.js";
import { startContainer } from "../../test/support/services/container.js";
import { ROUNDS, type Row, Samples } from "../report.js";

/** One step, and the whole stop that follows, in a frame with a 100 MB string, a million keys, a cycle and a bad repr. */
export async function values(): Promise<Row[]> {
  const samples = new Samples();
  await using service = await startContainer(CARELESS);
  await using mcp = await Mcp.attached(service);
  const { file, line } = at("huge");
  await mcp.call("set_breakpoint", { file, line: line - 1 });
  let bytes = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const reply = service.get("/huge");
    await mcp.stop();
    await samples.time("step", async () => {
      bytes = Buffer.byteLength(JSON.stringify(await mcp.call("step_over")));
    });
    await mcp.call("continue");
    await reply;
  }
  return [
    {
      measure: "s to show a frame of huge values",
      detail: "",
      value: samples.worst("step") / 1000,
      goal: { under: 1 },
    },
    { measure: "KB of that stop", detail: "", value: bytes / 1000, goal: { under: 16 } },
  ];
}
