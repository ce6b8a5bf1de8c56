/** Sums samples up by the application's functions and lines. */
import { basename } from "node:path";
import * as z from "zod";
import { mention } from "../../hints.js";
import { installedPackage } from "../../inspect/source/libraries.js";
import type { ProfileFrame, WorkerSamples } from "./sampling.js";
import { FIRST_RATE, SAMPLER_SHARE } from "./windows.js";

const SHOWN_FUNCTIONS = 8;
const SHOWN_LINES = 5;
/** A function stands out if it takes this share of one worker's time. */
const OF_ONE_WORKER = 0.25;
/** It also stands out if it has half of the samples, and this share of the time of all workers. */
const OF_ALL_WORKERS = 0.1;
const ENOUGH_SAMPLES = 50;
const TOO_FEW = "Too few samples to tell:";
const ADVISED_SAMPLES = 200;
export const MAX_DURATION_S = 600;

export const Profile = z.object({
  /** True if every worker was sampled enough, and no function of the application stands out. */
  healthy: z.boolean(),
  summary: z.string(),
  duration_s: z.number(),
  /** The base of the percentages. With `idle`, only the samples in the application's code count. */
  samples: z.int(),
  /** `self_percent` includes the libraries that it calls, and `total_percent` its own callees too. `line` is its hottest. */
  functions: z.array(
    z.object({
      function: z.string(),
      file: z.string(),
      line: z.int(),
      self_percent: z.number(),
      total_percent: z.number(),
    }),
  ),
  /** `inside` is the library, or its function, that half or more of the line's time is in. */
  lines: z.array(
    z.object({
      file: z.string(),
      line: z.int(),
      percent: z.number(),
      source: z.string().optional(),
      inside: z.string().optional(),
    }),
  ),
  /** The samples with none of the application's frames: the server and the framework. */
  elsewhere_percent: z.number(),
  /** `busy_percent` is of one CPU, or with `idle` of one thread's time. */
  workers: z.array(z.object({ instance: z.string(), pid: z.int(), busy_percent: z.number() })),
  file: z.string().optional(),
});
export type Profile = z.infer<typeof Profile>;

type Stack = WorkerSamples["stacks"][number];

const functionKey = ({ name, file }: ProfileFrame) => `${name} ${file}`;
const lineKey = ({ file, line }: ProfileFrame) => `${file}:${line}`;
const ownFrame = ({ frames }: Stack) => frames.find(({ isOwn }) => isOwn);
const total = (stacks: readonly Stack[]) => stacks.reduce((sum, { count }) => sum + count, 0);
const percent = (part: number, whole: number) => (whole > 0 ? Math.round((1000 * part) / whole) / 10 : 0);

/**
 * A count of samples less two standard deviations, so that a few samples that fell together by chance name no cause.
 */
const beyondChance = (count: number) => count - 2 * Math.sqrt(count);

/** The stacks by a key of their innermost own frame, the largest group first. */
function ranked(stacks: readonly Stack[], keyOf: (frame: ProfileFrame, stack: Stack) => string) {
  const groups = new Map<string, { frame: ProfileFrame; key: string; stacks: Stack[] }>();
  for (const stack of stacks) {
    const frame = ownFrame(stack);
    if (!frame) continue;
    const key = keyOf(frame, stack);
    const group = groups.get(key) ?? { frame, key, stacks: [] };
    groups.set(key, group);
    group.stacks.push(stack);
  }
  return [...groups.values()]
    .map((group) => ({ ...group, count: total(group.stacks) }))
    .sort((a, b) => b.count - a.count);
}

export function summarise(workers: readonly WorkerSamples[], seconds: number, idle: boolean, hasAll: boolean): Profile {
  const counted = ({ stacks }: WorkerSamples) => (idle ? stacks.filter(ownFrame) : stacks);
  const stacks = workers.flatMap(counted);
  const samples = total(stacks);
  const functions = ranked(stacks, functionKey)
    .slice(0, SHOWN_FUNCTIONS)
    .map(({ frame, key, stacks: own, count }) => ({
      function: frame.name,
      file: frame.file,
      line: ranked(own, lineKey)[0]?.frame.line ?? frame.line,
      self_percent: percent(count, samples),
      total_percent: percent(
        total(stacks.filter(({ frames }) => frames.some((each) => each.isOwn && functionKey(each) === key))),
        samples,
      ),
    }));
  const lines = ranked(stacks, lineKey)
    .slice(0, SHOWN_LINES)
    .map(({ frame: { file, line, source }, stacks: own, count }) => {
      const inside = [calleeOf, libraryOf]
        .flatMap((nameOf) => ranked(own, (_, stack) => nameOf(stack)))
        .find((each) => each.count >= count / 2)?.key;
      return { file, line, percent: percent(count, samples), ...(source && { source }), ...(inside && { inside }) };
    });
  const looks = workers.reduce((sum, each) => sum + each.looks, 0);
  const finding = findingIn(workers, stacks, looks);
  const calm = `no function of yours stands out, and the workers were ${idle ? "in your code" : "on a CPU"} for ${percent(samples, looks)}% of their time.`;
  const byWorker = workers.map((each) => ({
    instance: each.instance,
    pid: each.pid,
    busy_percent: percent(total(counted(each)), each.looks),
  }));
  const isTooFew = hasFewSamples(samples, byWorker);
  const verdict = isTooFew ? TOO_FEW : "Healthy:";
  return {
    healthy: !finding && hasAll && !isTooFew,
    summary: finding ?? `${hasAll ? verdict : "Where it could be sampled,"} ${calm}`,
    duration_s: seconds,
    samples,
    functions,
    lines,
    elsewhere_percent: percent(total(stacks.filter((each) => !ownFrame(each))), samples),
    workers: byWorker,
  };
}

/** Whether the workers were busy and yet gave a small count. One client's load is spread over them all. */
function hasFewSamples(samples: number, workers: Profile["workers"]): boolean {
  const busy = workers.reduce((sum, { busy_percent }) => sum + busy_percent, 0);
  return samples < ENOUGH_SAMPLES && busy >= 100 * OF_ONE_WORKER;
}

/** Says that the samples are few, why if the rate was lowered, and how long to sample for enough. */
export function fewSamplesNote(profile: Profile, workers: readonly WorkerSamples[]): string | undefined {
  const { samples, duration_s } = profile;
  const rate = Math.min(...workers.map((each) => each.rate ?? FIRST_RATE));
  const isSlowed = rate < FIRST_RATE && samples > 0 && samples < ENOUGH_SAMPLES;
  if (!isSlowed && !profile.summary.startsWith(TOO_FEW)) return undefined;
  const why = `Reading these stacks is costly, so the rate fell to ${rate} a second to keep py-spy within ${Math.round(100 * SAMPLER_SHARE)}% of a CPU. `;
  const seconds = 10 * Math.ceil((duration_s * ADVISED_SAMPLES) / samples / 10);
  return (
    `${isSlowed ? why : ""}So few samples give only rough shares, and can miss a cause. ` +
    `Raise ${mention.argument("duration_s")} to ${Math.min(seconds, MAX_DURATION_S)} for more.`
  );
}

function findingIn(workers: readonly WorkerSamples[], stacks: readonly Stack[], looks: number): string | undefined {
  const sentence = (group: ReturnType<typeof ranked>[number], share: string) =>
    `${group.frame.name} took ${share}, most often at ${basename(group.frame.file)}:${ranked(group.stacks, lineKey)[0]?.frame.line}.`;
  const [top] = ranked(stacks, functionKey);
  if (top && top.count >= total(stacks) / 2 && beyondChance(top.count) >= OF_ALL_WORKERS * looks)
    return sentence(top, `${percent(top.count, total(stacks))}% of the samples`);
  const [peak] = workers
    .flatMap((worker) =>
      ranked(worker.stacks, functionKey).map((each) => ({ ...each, share: each.count / worker.looks })),
    )
    .sort((a, b) => b.share - a.share);
  return peak && peak.share >= OF_ONE_WORKER
    ? sentence(peak, `${percent(peak.share, 1)}% of one thread's time in a worker`)
    : undefined;
}

/** Such as `django`. Empty if the application's line is the innermost. */
function libraryOf({ frames: [top] }: Stack): string {
  if (!top || top.isOwn) return "";
  return installedPackage(top.file) ?? basename(top.file.replace(/\/__init__\.py$/, ""), ".py");
}

function calleeOf(stack: Stack): string {
  return libraryOf(stack) && `${libraryOf(stack)}: ${stack.frames[0]?.name}`;
}
