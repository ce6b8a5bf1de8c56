import { expect, it } from "vitest";
import { localsOf, Mcp } from "../support/mcp.js";
import type { Service } from "../support/service.js";
import { placeOf } from "../support/services/jobs.js";

/** Gives the pid of the child that ran the job. */
export async function runJob(service: Service, way: string): Promise<number> {
  const { status, body } = await service.get(`/job/${way}`);
  expect(status, body).toBe(200);
  return Number(body);
}

/** Arms the probe, and runs one job. So the child is new, unless its pool was started before. */
export async function probeJob(mcp: Mcp, service: Service, way: string, tool: string, input: object) {
  const { probe_id } = await mcp.call(tool, { container: service.target, wait: false, ...input });
  const pid = await runJob(service, way);
  return { pid, ...(await mcp.call(tool, { probe_id, timeout_s: 20 })) };
}

/** Each probe in a child of each way. With a kept pool, the first probe meets new children and the others old ones. */
export function reachesJobs(start: () => Promise<Service>, ways: readonly string[]): void {
  it.each(ways)("captures, records and stops at a job that runs by %s", async (way) => {
    await using service = await start();
    await using mcp = await Mcp.on(service);

    const snapshot = await probeJob(mcp, service, way, "snapshot", { at: [placeOf("job")] });
    expect(snapshot.snapshots).toMatchObject([{ pid: snapshot.pid, function: "resize" }]);
    expect(localsOf(snapshot.snapshots[0])).toEqual({ width: "640", height: "480" });

    const { pid, recording } = await probeJob(mcp, service, way, "record", { at: "resize" });
    expect(recording).toMatchObject({ pid, calls: [{ function: "resize", returned: `(${pid}, 480)` }] });

    await mcp.call("attach", { container: service.target, breakpoints: [placeOf("job")] });
    const job = runJob(service, way);
    const stop = await mcp.stop();
    expect((await mcp.call("evaluate", { expression: "height + 1" })).result).toBe("481");
    expect((await mcp.call("session_status")).workers).toContainEqual(
      expect.objectContaining({ pid: stop.pid, child: true }),
    );
    await mcp.call("session_stop");
    expect(await job).toBe(stop.pid);
    await runJob(service, way);
    expect(await service.logs()).not.toMatch(/Traceback|Warning|Error/);
  });
}
