import { REPOSITORY } from "../../test/support/lab.js";
import { Mcp } from "../../test/support/mcp.js";
import { SHOP_BUG } from "../../test/support/services/apps.js";
import { startCompose } from "../../test/support/services/compose.js";
import { ms, ROUNDS, type Row, Samples } from "../report.js";

export async function replicas(): Promise<Row[]> {
  const samples = new Samples();
  await using mcp = await Mcp.start(["--source", REPOSITORY]);
  await mcp.call("list_containers");
  for (let round = 0; round < ROUNDS; round++) {
    for (const count of [1, 8]) {
      await using service = await startCompose({ replicas: count });
      await samples.time(String(count), async () => {
        const { workers } = await mcp.call("attach", { container: service.target });
        await mcp.call("set_breakpoint", { file: SHOP_BUG.file, line: SHOP_BUG.line });
        if (workers.length !== 2 * count) throw new Error("A worker was not reached.");
      });
      await mcp.call("session_stop");
    }
  }
  const [one, eight] = [samples.median("1"), samples.median("8")];
  return [
    {
      measure: "attach to 8 fresh replicas over 1",
      detail: `${ms(eight)} / ${ms(one)}`,
      value: eight / one,
      goal: { under: 4 },
    },
  ];
}
