import { join } from "node:path";
import { expect } from "vitest";
import { type Answer, localsOf, type Mcp } from "../support/mcp.js";
import { markIn, type Service, workerOf } from "../support/service.js";

/** The line of `/sync/N` at which `label` is set. */
export function syncLine({ source }: Service) {
  return markIn(join(source, "routes.py"), "sync");
}

export const pidOf = (worker: string) => Number(worker.split("/").at(-1));

/** The processes that podbreak takes for workers. */
export async function workersFound(mcp: Mcp, { target }: Service): Promise<Answer[]> {
  const { processes } = await mcp.call("context", { container: target });
  return processes.filter(({ role }: Answer) => role === "worker");
}

export async function expectSnapshot(mcp: Mcp, service: Service, input: object = {}): Promise<void> {
  const { file, line } = syncLine(service);
  const at = [`${file}:${line}`];
  const { snapshots } = await mcp.call("snapshot", { container: service.target, at, request: "GET /sync/5", ...input });
  expect(snapshots).toMatchObject([{ file, line, function: "sync_handler" }]);
  expect(localsOf(snapshots[0])).toMatchObject({ label: "'sync-5'" });
}

/** Sends a request to a service that has a breakpoint at `syncLine`. `release` ends the stop. */
export async function expectStop(mcp: Mcp, service: Service, release: () => Promise<unknown>): Promise<Answer> {
  const pending = service.get("/sync/21");
  pending.catch(() => {}); // awaited below
  const stop = await mcp.stop();
  expect(stop).toMatchObject(syncLine(service));
  expect(localsOf(stop)).toMatchObject({ label: "'sync-21'" });
  await release();
  const reply = await pending;
  expect(JSON.parse(reply.body)).toEqual({ label: "sync-21", result: 42 });
  expect(pidOf(workerOf(reply))).toBe(stop.pid);
  return stop;
}

/** A snapshot is taken and a breakpoint hits, and the same workers serve afterwards. */
export async function expectDebuggable(mcp: Mcp, service: Service, input: object = {}): Promise<void> {
  const workers = await service.ready();
  await expectSnapshot(mcp, service, input);
  await mcp.call("attach", { container: service.target, ...input });
  await mcp.call("set_breakpoint", syncLine(service));
  await expectStop(mcp, service, () => mcp.call("continue"));
  await mcp.call("session_stop");
  expect(await service.ready()).toEqual(workers);
}
