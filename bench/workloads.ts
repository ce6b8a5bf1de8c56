/** The services in `workload/`, which measure themselves. */
import { join } from "node:path";
import { REPOSITORY } from "../test/support/lab.js";
import type { App } from "../test/support/services/apps.js";
import type { Service } from "../test/support/services/shape.js";

/** For one that has a heap of 1 GB. */
export const WITH_LARGE_HEAP = { env: { HEAP_MB: "1024" }, runFlags: ["--memory=2g", "--cpus=2", "--pids-limit=128"] };

export function workload(script: string): { app: App; file: string } {
  const folder = join(REPOSITORY, "bench/workload");
  return { app: { folder, command: ["python", script, "{host}", "{port}"], workers: 1 }, file: join(folder, script) };
}

export function imageOf(version: "3.11" | "3.12" | "3.13" | "3.14") {
  return version === "3.12" ? "static" : (`python${version}` as const);
}

/** The number that the service answers with. */
export async function figure(service: Service, path: string): Promise<number> {
  return Number((await service.get(path)).body);
}
