import type { ContainerInspectInfo } from "dockerode";
import * as z from "zod";
import { messageOf, PodbreakError } from "../../errors.js";
import { LOGS_WORK, type RoomCheck, requireRoomForRelay, roomUnknown } from "../headroom.js";
import type { Limit } from "../instance.js";
import type { Engine } from "./engine.js";
import { freeBytes, freeBytesOnHost } from "./host-cgroup.js";

/** Podman, a rootless engine or a proxy may leave out any part, or give zero for it. */
const part = <Type extends z.ZodType>(type: Type) => type.optional().catch(undefined);
const figure = part(z.number().positive());
const Stats = z.object({
  memory_stats: part(z.object({ limit: figure, usage: figure, stats: part(z.record(z.string(), z.number())) })),
  pids_stats: part(z.object({ limit: figure, current: figure })),
});
type Stats = z.infer<typeof Stats> & { failure?: string };

export function limitsOf({ HostConfig: { Memory, PidsLimit } }: ContainerInspectInfo): Limit[] {
  const amounts = { memory: Memory ?? 0, pids: PidsLimit ?? 0 };
  return (["memory", "pids"] as const).filter((limit) => amounts[limit] > 0);
}

/**
 * An exec'd program counts against the container's limits before it can look at them, so they are read from outside
 * first. Returns the limits under which room was found for certain; the relay's bootstrap checks the others.
 */
export async function requireRoomToExec(
  engine: Engine,
  info: ContainerInspectInfo,
  name: string,
  signal: AbortSignal,
): Promise<Limit[]> {
  const limits = limitsOf(info);
  const [stats, onHost] = await Promise.all([
    limits.length > 0 ? statsOf(engine, info.Id, signal) : undefined,
    engine.isLocal ? freeBytesOnHost(info.Id, info.State.Pid) : undefined,
  ]);
  const { memory_stats: memory, pids_stats: pids, failure } = stats ?? {};
  const updater = engine.isPodman ? "podman update" : "docker update";
  const check = (limit: Limit): RoomCheck => ({ limit, name, outcome: "Nothing was started in it.", updater });
  const found: Limit[] = [];

  if (onHost !== undefined) {
    requireRoomForRelay(onHost, check("memory"));
    found.push("memory");
  } else if (limits.includes("memory")) {
    if (!memory?.usage) {
      await requireStillRunning(engine, info.Id, name, signal);
      const reason = failure ?? "the engine's statistics have no memory usage";
      throw roomUnknown(check("memory"), reason, "Let podbreak read the container's statistics");
    }
    // Podman gives one figure. By its version that includes the file cache, or leaves out tmpfs and shared memory.
    const isExact = Object.keys(memory.stats ?? {}).length > 0;
    const free = freeBytes(memory.limit ?? info.HostConfig.Memory ?? 0, memory.usage, memory.stats ?? {});
    const doubt = isExact ? "" : "The engine does not say how much of the rest is file cache. ";
    requireRoomForRelay(free, { ...check("memory"), outcome: doubt + check("memory").outcome });
    if (isExact) found.push("memory");
  }

  // If the engine gives no count, the bootstrap counts. That is safe: it is one thread, and a full pids limit kills
  // nothing.
  if (limits.includes("pids") && pids?.current) {
    requireRoomForRelay((pids.limit ?? info.HostConfig.PidsLimit ?? 0) - pids.current, check("pids"));
    found.push("pids");
  }
  return found;
}

async function statsOf(engine: Engine, id: string, signal: AbortSignal): Promise<Stats> {
  try {
    const answer = await engine.ask(
      (docker) => docker.getContainer(id).stats({ stream: false, "one-shot": true }),
      signal,
    );
    return Stats.safeParse(answer).data ?? {};
  } catch (error) {
    signal.throwIfAborted();
    return { failure: `the request for its statistics failed (${messageOf(error).replace(/\.$/, "")})` };
  }
}

/** A container that has just stopped has no statistics either. */
async function requireStillRunning(engine: Engine, id: string, name: string, signal: AbortSignal): Promise<void> {
  const { State } = await engine.inspect(id, signal);
  if (State.Running && !State.Restarting) return;
  throw new PodbreakError("TARGET_NOT_RUNNING", `${name} is not running: it is ${State.Status}.`, {
    hint: LOGS_WORK,
  });
}
