import * as z from "zod";
import { PodbreakError } from "../../errors.js";
import type { Engine } from "./engine.js";

const MIB = 2 ** 20;
/** What the relay takes, with a margin. docs/support.md has the measurements. */
const RELAY_MIB = 12;
const RELAY_THREADS = 16;

/** A rootless engine, or a proxy in front of one, may leave out any part. */
const part = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).optional().catch(undefined);
const Stats = z.object({
  memory_stats: part({ limit: z.number(), usage: z.number(), stats: z.record(z.string(), z.number()) }),
  pids_stats: part({ limit: z.number().positive(), current: z.number() }),
});

/** An exec'd program counts against the container's limits before it can look at them, so ask the engine. */
export async function requireRoomToExec(engine: Engine, id: string, name: string, signal: AbortSignal): Promise<void> {
  const answer = await engine
    .ask((docker) => docker.getContainer(id).stats({ stream: false, "one-shot": true }), signal)
    .catch(() => signal.throwIfAborted());
  const { memory_stats: memory, pids_stats: pids } = Stats.safeParse(answer).data ?? {};

  function need(limit: "memory" | "pids", free: number, wanted: number, unit: string, option: string): void {
    if (free >= wanted) return;
    throw new PodbreakError(
      "LIMIT_EXCEEDED",
      `The ${limit} limit of ${name} leaves ${Math.max(free, 0)} ${unit}, and looking into it safely takes ${wanted}. ` +
        "Nothing was started in it.",
      {
        hint: `Raise the limit with \`docker update ${option}\`, which needs no restart. \`podbreak logs\` works as it is.`,
        details: { blocker: limit },
      },
    );
  }

  if (memory) {
    const cached = (list: string) => memory.stats[`total_${list}`] ?? memory.stats[list] ?? 0; // cgroup v1, else v2
    const free = memory.limit - memory.usage + cached("active_file") + cached("inactive_file");
    need("memory", Math.floor(free / MIB), RELAY_MIB, "MiB", "--memory");
  }
  if (pids) need("pids", pids.limit - pids.current, RELAY_THREADS, "threads", "--pids-limit");
}
