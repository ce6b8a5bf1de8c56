import * as z from "zod";
import { cut } from "../../cut.js";
import type { Inspection } from "../../inspect/inspection.js";
import { kindOf } from "../../inspect/processes/roles.js";
import type { Instance } from "../../runtime/instance.js";
import { hasListeningDebugpy } from "../../workers/ways/listener.js";

const COMMAND_CHARS = 500;

export const ProcessRow = z.object({
  pid: z.int(),
  ppid: z.int(),
  cmd: z.string(),
  kind: z.enum(["uvicorn", "gunicorn-master", "gunicorn-worker", "python", "other"]),
  role: z.enum(["supervisor", "worker", "helper"]),
  server: z.string().nullable(),
  instance: z.string(),
});
export type ProcessRow = z.infer<typeof ProcessRow>;

export function processRows({ processes, instance }: Inspection): ProcessRow[] {
  return processes.map((process) => ({
    pid: process.pid,
    ppid: process.ppid,
    cmd: cut(process.argv.join(" ").trim() || `[${process.name}]`, COMMAND_CHARS),
    kind: kindOf(process),
    role: process.role,
    server: process.server ?? null,
    instance: instance.name,
  }));
}

/** Where a port of the instance is published on the engine's machine, if it is. */
export function mappedPort(instance: Instance | undefined, port: number): string | null {
  const published = instance?.config.ports.find(({ container }) => container === port)?.published;
  return published ? `localhost:${published}` : null;
}

/** True if a worker runs a debugpy on any port, or if anything listens on the port that the caller expects one on. */
export function isDebugpyListening(inspection: Inspection, expectedPort: number): boolean {
  const { workers, listeners } = inspection;
  return (
    listeners.some(({ port }) => port === expectedPort) ||
    workers.some(({ pid }) => hasListeningDebugpy(inspection, pid))
  );
}
