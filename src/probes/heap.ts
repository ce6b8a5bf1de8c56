import * as z from "zod";
import type { AgentResult, RawGrowth } from "../agent/protocol.js";
import { hasCode, messageOf, PodbreakError } from "../errors.js";
import { plural } from "../spelling.js";
import { Changes } from "../waiting.js";
import { applicationRoots, type Debuggee, environmentsOf, nameOf } from "../workers/debuggee.js";
import { TargetWorkers, type TargetWorkersOptions } from "../workers/target-workers.js";
import type { Mask } from "./requests/captured.js";
import type { SecretSources } from "./waiting-probe.js";

/** A container counts only if it grows from each walk to the next, which one that fills and empties seldom does. */
const WALKS = 4;
const ATTEMPTS = 4;
const SHOWN_GROWTH = 10;
/** A process that grows by less is taken to be steady, since the allocator alone can do so much. */
const STEADY_BYTES = 4 * 2 ** 20;
/** Libraries fill pools and small caches as traffic comes, so a container of theirs must grow by so many items. */
const FEWEST_IN_LIBRARY = 20;
/** The size that is assumed for an item when containers are ranked, if its real size is not known. */
const USUAL_ITEM_BYTES = 200;
const UNSEEN =
  "It does not see native memory, a growing string, what only a function's locals hold, or the middle of a huge container.";

const Growth = z.object({
  held_by: z.string(),
  type: z.string(),
  /** Summed over the `workers` in which it grew. */
  items: z.int(),
  added: z.int(),
  /** An estimate for the added items, from the newest few. */
  bytes: z.int().optional(),
  /** Set if it has a bound of its own, and so will stop growing. */
  limit: z.int().optional(),
  workers: z.int(),
});
type Growth = z.infer<typeof Growth>;

export const Heap = z.object({
  /** True if `growth` has only containers with a bound, and no worker's RSS grew by much. */
  healthy: z.boolean(),
  summary: z.string(),
  /** From the end of the first walk to the end of the last. */
  duration_s: z.number(),
  growth: z.array(Growth),
  workers: z.array(z.object({ instance: z.string(), pid: z.int(), rss_bytes: z.int(), rss_added_bytes: z.int() })),
});
export type Heap = z.infer<typeof Heap>;

export interface HeapOptions extends TargetWorkersOptions {
  seconds: number;
  masking(sources: SecretSources): Mask;
  note(text: string): void;
  progress(text: string): void;
}

type Walked = AgentResult<"walk_heap">;

/** Finds what grows in every worker during some seconds. If all end meanwhile, it watches their replacements. */
export async function watchHeap(options: HeapOptions, signal: AbortSignal): Promise<Heap> {
  for (let attempt = 1, { seconds } = options; ; attempt++) {
    const source = new TargetWorkers({ ...options, needs: "walk_heap" });
    await source.attachOnce({ onAttach: async () => {}, note: options.note }, signal);
    const began = performance.now();
    try {
      return await watchWorkers(source, { ...options, seconds }, signal);
    } catch (error) {
      if (!hasCode(error, "TARGET_NOT_RUNNING") || options.pid !== undefined) throw error;
      if (attempt === ATTEMPTS) {
        throw new PodbreakError("TARGET_NOT_RUNNING", `The workers end before a heap can be walked ${WALKS} times.`, {
          hint: "Recycling them so often hides a leak. Let them live longer, and try again.",
        });
      }
      options.note(
        "A worker ended during the watch, so its replacement was watched. A new worker also grows as it warms up.",
      );
      // Only a replacement shows how long a worker lives, since the first was found partway through its life.
      // The next watch takes half of that time.
      const lifeS = (performance.now() - began) / 1000;
      if (attempt > 1) seconds = Math.ceil((lifeS / 2) * 10) / 10;
    } finally {
      await source.close();
    }
  }
}

async function watchWorkers(source: TargetWorkers, options: HeapOptions, signal: AbortSignal): Promise<Heap> {
  const { seconds, note, progress } = options;
  const mask = options.masking({ environments: environmentsOf(source.debuggees) });
  const walks = new Map(source.debuggees.map((each): [Debuggee, Walked[]] => [each, []]));
  const wanted = walks.size + source.failures.length;
  const began = performance.now();
  const ends: number[] = [];
  const changes = new Changes();
  const hasNoneLeft = () => source.debuggees.length === 0 || undefined;
  for (const { backend } of source.debuggees) backend.once("close", () => changes.changed());
  progress(`Armed. Watching the heap of ${plural(walks.size, "worker")} for ${seconds} s`);
  for (let number = 0; number < WALKS; number++) {
    const due = began + (seconds * 1000 * number) / (WALKS - 1);
    await changes.until(hasNoneLeft, Math.max(0, due - performance.now()) / 1000, signal);
    if (number > 0) progress(`Walk ${number + 1} of ${WALKS}`);
    await walkAll(walks, number === WALKS - 1, note, signal);
    ends.push(performance.now());
  }
  const duration = Math.round((Math.max(...ends) - Math.min(...ends)) / 100) / 10;
  return mask(report(walks, duration, walks.size === wanted, note));
}

/** A worker that fails is left out from then on, unless it is the last. */
async function walkAll(
  walks: Map<Debuggee, Walked[]>,
  is_last: boolean,
  note: (text: string) => void,
  signal: AbortSignal,
): Promise<void> {
  await Promise.all(
    [...walks].map(async ([debuggee, results]) => {
      try {
        results.push(await debuggee.backend.call("walk_heap", { roots: applicationRoots(debuggee), is_last }, signal));
      } catch (error) {
        walks.delete(debuggee);
        if (signal.aborted || walks.size === 0) throw error;
        note(`Left out ${nameOf(debuggee)}: ${messageOf(error)}`);
      }
    }),
  );
}

function report(
  walks: Map<Debuggee, Walked[]>,
  duration_s: number,
  hasAll: boolean,
  note: (text: string) => void,
): Heap {
  const workers = [...walks].map(([{ instance, pid }, results]) => {
    const [first = 0, last = 0] = [results[0]?.rss, results.at(-1)?.rss];
    return { instance, pid, rss_bytes: last, rss_added_bytes: last - first };
  });
  workers.sort((a, b) => b.rss_added_bytes - a.rss_added_bytes);
  const lasts = [...walks.values()].flatMap((results) => results.slice(-1));
  const cutShort = lasts.find(({ is_complete }) => !is_complete);
  if (cutShort) note(`The walk stopped after ${cutShort.objects} objects, so what lies deeper was not seen.`);
  note(UNSEEN);
  const growth = merged(lasts).slice(0, SHOWN_GROWTH);
  const worst = growth.find(({ limit }) => limit === undefined);
  const rise = workers[0]?.rss_added_bytes ?? 0;
  const healthy = !worst && rise < STEADY_BYTES && hasAll;
  const summary = () => {
    if (worst) return `${worst.held_by} grew by ${plural(worst.added, "item")} in ${duration_s} s, to ${worst.items}.`;
    const calm = `no container grew like a leak in ${duration_s} s`;
    if (healthy) return `Healthy: ${calm}, and RSS was steady.`;
    if (rise < STEADY_BYTES) return `In the workers that could be read, ${calm}.`;
    return `RSS grew by ${Math.round(rise / 2 ** 20)} MiB, but ${calm}.`;
  };
  return { healthy, summary: summary(), duration_s, growth, workers };
}

/** Worst first: those without a bound, then the application's, then by size. */
function merged(lasts: Walked[]): Growth[] {
  const byPath = new Map<string, RawGrowth & { workers: Set<Walked> }>();
  for (const walked of lasts) {
    for (const each of walked.growth.filter(({ is_own, added }) => is_own || added >= FEWEST_IN_LIBRARY)) {
      const sum = byPath.get(each.held_by) ?? { ...each, items: 0, added: 0, bytes: 0, workers: new Set() };
      const bytes = sum.bytes === null || each.bytes === null ? null : sum.bytes + each.bytes;
      const counts = { items: sum.items + each.items, added: sum.added + each.added };
      byPath.set(each.held_by, { ...sum, ...counts, bytes, workers: sum.workers.add(walked) });
    }
  }
  const tier = ({ limit, is_own }: RawGrowth) => 2 * Number(limit !== null) + Number(!is_own);
  const size = ({ bytes, added }: RawGrowth) => bytes ?? added * USUAL_ITEM_BYTES;
  return [...byPath.values()]
    .sort((a, b) => tier(a) - tier(b) || size(b) - size(a))
    .map(({ is_own, bytes, limit, workers, ...rest }) => ({
      ...rest,
      ...(bytes !== null && { bytes }),
      ...(limit !== null && { limit }),
      workers: workers.size,
    }));
}
