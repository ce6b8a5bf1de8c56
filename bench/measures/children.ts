import { Mcp } from "../../test/support/mcp.js";
import { startContainer } from "../../test/support/services/container.js";
import { JOBS, placeOf } from "../../test/support/services/jobs.js";
import { ms, ROUNDS, type Row, Samples } from "../report.js";

const WAYS = { fork: "a fork", script: "a new interpreter" };

/** How much later a child ends its job while a probe follows it, beside a twin that podbreak never touches. */
export async function children(): Promise<Row[]> {
  await using service = await startContainer({ app: JOBS });
  await using twin = await startContainer({ app: JOBS });
  await using mcp = await Mcp.on(service);
  await mcp.call("snapshot", { container: service.target, at: [placeOf("unused")], wait: false });
  const samples = new Samples();
  for (let round = 0; round < 5 * ROUNDS; round++) {
    for (const way of Object.keys(WAYS)) {
      await samples.time(way, () => service.get(`/job/${way}`));
      await samples.time(`${way} twin`, () => twin.get(`/job/${way}`));
    }
  }
  return Object.entries(WAYS).map(([way, name]) => ({
    measure: `times as long, a request that waits for ${name}`,
    detail: `${ms(samples.median(way))} / ${ms(samples.median(`${way} twin`))}`,
    value: samples.median(way) / samples.median(`${way} twin`),
  }));
}
