import * as z from "zod";
import { type Folded, RawStacks } from "../inject/protocol.js";
import { localPlace } from "./captures.js";
import { Fleet, type FleetOptions } from "./fleet.js";
import type { Member } from "./member.js";
import { Place } from "./shapes.js";

/** Threads or tasks that have the same stack. `names` has the first few of the `count`. */
const Group = z.object({ names: z.array(z.string()), count: z.int(), frames: z.array(Place) });
export type Group = z.infer<typeof Group>;

export const WorkerStacks = z.object({
  instance: z.string(),
  pid: z.int(),
  threads: z.array(Group),
  tasks: z.array(Group),
  /** Why this worker's stacks could not be read. */
  error: z.string().optional(),
});
export type WorkerStacks = z.infer<typeof WorkerStacks>;

/** Reads every worker's threads and asyncio tasks. It loads no debugger, and works beside one. */
export async function readStacks(
  options: FleetOptions,
  note: (text: string) => void,
  signal: AbortSignal,
): Promise<WorkerStacks[]> {
  const workers: WorkerStacks[] = [];

  async function start(member: Member): Promise<void> {
    const raw = await member.agent.call("stacks", {}, RawStacks, signal);
    const where = { instance: member.instance, pid: member.pid };
    const omitted = raw.threads.omitted + raw.tasks.omitted;
    if (omitted > 0)
      note(`${omitted} threads and tasks of process ${where.pid}, each with a rare stack, are left out.`);
    if (!raw.has_all_greenlets)
      note(`Process ${where.pid} has too large a heap to search for greenlets safely, so some may be left out.`);
    workers.push({
      ...where,
      threads: await localGroups(member, raw.threads),
      tasks: await localGroups(member, raw.tasks),
    });
  }

  const fleet = await Fleet.gather(options, { start, note }, signal);
  await fleet.close();
  for (const { instance, pid, error } of fleet.failures) {
    if (pid !== undefined) workers.push({ instance, pid, threads: [], tasks: [], error: error.message });
  }
  return workers.sort((a, b) => a.instance.localeCompare(b.instance) || a.pid - b.pid);
}

function localGroups(member: Member, { groups }: Folded): Promise<Group[]> {
  return Promise.all(
    groups.map(async (group) => ({
      ...group,
      frames: await Promise.all(group.frames.map((frame) => localPlace(member, frame))),
    })),
  );
}
