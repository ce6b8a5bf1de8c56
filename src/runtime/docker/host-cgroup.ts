import { readFile } from "node:fs/promises";
import { join } from "node:path";

/** Version 1 states no limit as a number above this. */
const UNLIMITED = 2 ** 62;

const read = (...path: string[]) => readFile(join(...path), "utf8").catch(() => "");

/** File cache counts as free. `stat` has the figures of `memory.stat`, in cgroup v1 or v2. */
export function freeBytes(limit: number, usage: number, stat: Record<string, number>): number {
  const cached = (list: string) => stat[`total_${list}`] ?? stat[list] ?? 0;
  return limit - usage + cached("active_file") + cached("inactive_file");
}

/**
 * The least memory that a container's cgroup and its ancestors leave, from this machine's own files. Undefined if they
 * show no limit, or if `pid` is not that container's here, as with an engine in a virtual machine.
 */
export async function freeBytesOnHost(id: string, pid: number, root = "/"): Promise<number | undefined> {
  const rows = await read(root, `proc/${pid}/cgroup`);
  const v1 = /^\d+:memory:(.*)$/m.exec(rows)?.[1];
  const steps = (v1 ?? /^0::(.*)$/m.exec(rows)?.[1] ?? "").split("/");
  if (!steps.some((step) => step.includes(id)) || steps.includes("..")) return undefined;
  const [mount, limitFile, usageFile] = v1
    ? ["sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes"]
    : ["sys/fs/cgroup", "memory.max", "memory.current"];

  const rooms = await Promise.all(
    steps.map(async (_, depth) => {
      const folder = join(root, mount, ...steps.slice(0, depth + 1));
      const limit = Number.parseInt(await read(folder, limitFile), 10);
      if (!(limit < UNLIMITED)) return Infinity;
      const stat = [...(await read(folder, "memory.stat")).matchAll(/^(\w+) (\d+)$/gm)];
      const figures = Object.fromEntries(stat.map(([, name, value]) => [name, Number(value)]));
      return freeBytes(limit, Number.parseInt(await read(folder, usageFile), 10), figures);
    }),
  );
  const least = Math.min(...rooms);
  return Number.isFinite(least) ? least : undefined;
}
