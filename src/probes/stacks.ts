import * as z from "zod";
import type { FoldedStacks } from "../agent/protocol.js";
import type { Debuggee } from "../workers/debuggee.js";
import { TargetWorkers, type TargetWorkersOptions } from "../workers/target-workers.js";
import { localPlace } from "./captures.js";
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
  options: TargetWorkersOptions,
  note: (text: string) => void,
  signal: AbortSignal,
): Promise<WorkerStacks[]> {
  const workers: WorkerStacks[] = [];

  async function onAttach(debuggee: Debuggee): Promise<void> {
    const raw = await debuggee.backend.call("stacks", {}, signal);
    const where = { instance: debuggee.instance, pid: debuggee.pid };
    const omitted = raw.threads.omitted + raw.tasks.omitted;
    if (omitted > 0)
      note(`${omitted} threads and tasks of process ${where.pid}, each with a rare stack, are left out.`);
    if (!raw.has_all_greenlets)
      note(`Process ${where.pid} has too large a heap to search for greenlets safely, so some may be left out.`);
    workers.push({
      ...where,
      threads: await localGroups(debuggee, raw.threads),
      tasks: await localGroups(debuggee, raw.tasks),
    });
  }

  const source = new TargetWorkers({ ...options, needs: "stacks" });
  await source.attachOnce({ onAttach, note }, signal);
  await source.close();
  for (const { instance, pid, error } of source.failures) {
    if (pid !== undefined) workers.push({ instance, pid, threads: [], tasks: [], error: error.message });
  }
  return workers.sort((a, b) => a.instance.localeCompare(b.instance) || a.pid - b.pid);
}

function localGroups(debuggee: Debuggee, { groups }: FoldedStacks): Promise<Group[]> {
  return Promise.all(
    groups.map(async (group) => ({
      ...group,
      frames: await Promise.all(group.frames.map((frame) => localPlace(debuggee, frame))),
    })),
  );
}
