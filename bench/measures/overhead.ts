import { Mcp } from "../../test/support/mcp.js";
import { about, start } from "../../test/support/podbreak.js";
import { lineOf } from "../../test/support/services/apps.js";
import { startContainer } from "../../test/support/services/container.js";
import { ms, type Row } from "../report.js";
import { ALIKE, compare } from "../twins.js";
import { imageOf, workload } from "../workloads.js";

const { app, file } = workload("routes.py");

/**
 * What the service's own code pays, beside a twin that podbreak never touches. The code is call-heavy, and is timed in
 * alternating pairs of requests. Measured this way, an untouched service scores 1.00 to 1.01.
 */
export async function overhead(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const version of ["3.11", "3.12", "3.14"] as const) {
    const image = imageOf(version);
    await using service = await startContainer({ app, image, ...ALIKE });
    await using twin = await startContainer({ app, image, ...ALIKE });
    const goal = version === "3.11" ? undefined : true;
    // Even so, two processes differ by up to a tenth for as long as they live, so each speed is relative to the first.
    const [, , untouched] = await compare(service, twin, "/calls");
    const speed = async (when: string, hasGoal: boolean | undefined): Promise<Row> => {
      const [ours, theirs, ratio] = await compare(service, twin, "/calls");
      return {
        measure: `${version}: speed ${when}`,
        detail: `${ms(theirs)} / ${ms(ours)} / ${untouched.toFixed(2)}`,
        value: ratio / untouched,
        goal: hasGoal ? { atLeast: 0.95 } : undefined,
      };
    };

    rows.push(await speed("still untouched, which shows the noise", false));

    await using snapshot = await start([
      "snapshot",
      ...about(service),
      "--at",
      `${file}:${lineOf(file, "# mark: order")}`,
      "--hits",
      "100",
      "--timeout",
      "10m",
    ]);
    await snapshot.until(/Armed/, "stderr");
    rows.push(await speed("of another route under a snapshot", goal));
    const [captured, plain] = await compare(service, twin, "/order", 99);
    rows.push({
      measure: `${version}: ms added by a capture`,
      detail: `${ms(captured)} - ${ms(plain)}`,
      value: captured - plain,
      goal: goal && { under: 1 },
    });
    await service.get("/order");
    if ((await snapshot.exited) !== 0) throw new Error(snapshot.stderr);

    // Stepping through the very code that is timed is what leaves it slow under stock debugpy.
    await using mcp = await Mcp.attached(service);
    await mcp.call("set_breakpoint", { function: "order" });
    rows.push(await speed("of another route under a breakpoint", false));
    await mcp.call("set_breakpoint", { file, line: lineOf(file, "# mark: work") });
    const reply = service.get("/calls");
    await mcp.stop();
    for (let step = 0; step < 4; step++) await mcp.call("step_in");
    await mcp.call("session_stop");
    await reply;
    rows.push(await speed("after stepping and detaching", true));
  }
  return rows;
}
