import { z } from "zod";
import { PodbreakError } from "../../errors.js";
import type { Engine } from "./engine.js";

const MIB = 2 ** 20;
/** What the relay takes, with a margin. docs/support.md has the measurements. */
const RELAY_MIB = 12;

const Stats = z.object({
  memory_stats: z.object({ limit: z.number(), usage: z.number(), stats: z.record(z.string(), z.number()) }),
});

/** An exec'd program counts against the container's limit before it can look at that limit, so ask the engine. */
export async function requireRoomToExec(engine: Engine, id: string, name: string, signal: AbortSignal): Promise<void> {
  const answer = await engine
    .ask((docker) => docker.getContainer(id).stats({ stream: false, "one-shot": true }), signal)
    .catch(() => signal.throwIfAborted());
  const memory = Stats.safeParse(answer).data?.memory_stats;
  if (!memory) return; // a rootless engine, or a proxy in front of one, may give no statistics
  const cached = (list: string) => memory.stats[`total_${list}`] ?? memory.stats[list] ?? 0; // cgroup v1, else v2
  const free = Math.floor((memory.limit - memory.usage + cached("active_file") + cached("inactive_file")) / MIB);
  if (free >= RELAY_MIB) return;
  throw new PodbreakError(
    "LIMIT_EXCEEDED",
    `The memory limit of ${name} leaves ${Math.max(free, 0)} MiB, and looking into it safely takes ${RELAY_MIB} MiB. ` +
      "Nothing was started in it.",
    {
      hint: "Raise the limit with `docker update --memory`, which needs no restart. `podbreak logs` works as it is.",
      details: { blocker: "memory" },
    },
  );
}
