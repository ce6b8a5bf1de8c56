import { Mcp } from "../../test/support/mcp.js";
import { APPS, SHOP_BUG } from "../../test/support/services/apps.js";
import { startContainer } from "../../test/support/services/container.js";
import { ROUNDS, type Row, Samples } from "../report.js";

const PATH = "/orders/2";

/** The growth of a worker's resident memory, from after it has served the request to after it was caught serving it. */
export async function memory(): Promise<Row[]> {
  const samples = new Samples();
  for (let round = 0; round < Math.min(ROUNDS, 3); round++) {
    for (const name of ["attached", "snapshot"]) {
      await using service = await startContainer({ app: { ...APPS.shop, workers: 1 }, args: ["--workers", "1"] });
      await using mcp = await Mcp.on(service);
      const pid = (await service.get("/health")).headers["x-worker-pid"];
      const megabytes = async () =>
        (Number(/VmRSS:\s*(\d+)/.exec(await service.exec("cat", `/proc/${pid}/status`))?.[1]) * 1024) / 1e6;
      await service.get(PATH);
      const before = await megabytes();
      if (name === "snapshot") {
        await mcp.call("snapshot", {
          container: service.target,
          at: [`${SHOP_BUG.file}:${SHOP_BUG.line}`],
          request: PATH,
        });
      } else {
        await mcp.call("attach", { container: service.target });
        await mcp.call("set_breakpoint", { file: SHOP_BUG.file, line: SHOP_BUG.line });
        await Promise.all([service.get(PATH), mcp.stop().then(() => mcp.call("continue"))]);
      }
      samples.add(name, (await megabytes()) - before);
    }
  }
  return Object.entries({ attached: 15, snapshot: 3 }).map(([name, under]) => ({
    measure: `MB added to a worker, ${name}`,
    detail: "",
    value: samples.median(name),
    goal: { under },
  }));
}
