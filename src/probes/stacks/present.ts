/** Orders what was found so that the likeliest cause comes first, says it in a sentence, and folds the rest. */
import { basename } from "node:path";
import { mention } from "../../hints.js";
import { plural } from "../../spelling.js";
import { byInstanceAndPid } from "../../workers/debuggee.js";
import type { AttachFailure } from "../../workers/replica.js";
import { type JudgedGroup, judge } from "./judge.js";
import type { ObservedWorker } from "./observed.js";
import { type Group, STATES, type StackFrame, type Stacks, type WorkerStacks } from "./shapes.js";
import { waitText } from "./waits.js";

const ALL_HINT = `Pass ${mention.argument("all")} to see them.`;
const SHOWN_NAMES = 3;
const SHOWN_OWN_FRAMES = 6;
const SHOWN_NATIVE_FRAMES = 8;
const SHOWN_WAITS = 5;
/** How many groups each worker shows: of those that are not idle, and of the idle ones in the application's code. */
export const MOST_SHOWN = { active: 5, idle: 4 };
/** These smaller counts are tried in turn, until the workers' JSON without its locals fits in `WORKERS_BYTES`. */
const FEWER = [
  { active: 3, idle: 1 },
  { active: 1, idle: 0 },
];
const WORKERS_BYTES = 3200;

interface Entry {
  group: JudgedGroup;
  kind: "thread" | "task";
}

export const rankOf = ({ state }: Pick<Group, "state">) => STATES.indexOf(state);
const isActive = ({ group }: Entry) => group.state !== "idle";
const isAlarming = (group: Group) => rankOf(group) < STATES.indexOf("working");

/** With `all`, nothing is folded or left out. */
export async function present(
  observed: readonly ObservedWorker[],
  failures: readonly AttachFailure[],
  all: boolean,
  note: (text: string) => void,
): Promise<Stacks> {
  const judged = await Promise.all(observed.map(async (worker) => ({ ...worker, entries: await entriesOf(worker) })));
  const firstRank = ({ entries: [first] }: (typeof judged)[number]) => (first ? rankOf(first.group) : STATES.length);
  judged.sort((a, b) => firstRank(a) - firstRank(b) || byInstanceAndPid(a, b));
  const workersWith = (most: typeof MOST_SHOWN) =>
    judged.map(({ instance, pid, entries }) => {
      const shown = all
        ? entries.map(({ kind, group }) => ({ kind, group: publicFields(group) }))
        : folded(entries, most);
      const groupsOf = (kind: Entry["kind"]) => shown.filter((each) => each.kind === kind).map(({ group }) => group);
      return { instance, pid, threads: groupsOf("thread"), tasks: groupsOf("task") };
    });
  const most = FEWER.reduce((best, fewer) => (bytesOf(workersWith(best)) > WORKERS_BYTES ? fewer : best), MOST_SHOWN);
  const workers = workersWith(most);
  if (!all && judged.some(({ entries }) => entries.filter(isActive).length > most.active))
    note(`Threads and tasks that are less likely to be the cause are left out. ${ALL_HINT}`);
  const entries = judged[0]?.entries ?? [];
  const [first] = entries;
  const isAlarmed = first !== undefined && isAlarming(first.group);
  const hasAll = failures.length === 0;
  const read = `${plural(judged.length, "worker")}${hasAll ? "" : " that could be read"}`;
  const calm = `${hasAll ? "Healthy: nothing" : "Nothing"} was stuck or spinning in ${read}.`;
  const summary = isAlarmed ? causeText(first, entries) : calm;
  const unread = failures.flatMap(({ instance, pid, error }) =>
    pid === undefined ? [] : [{ instance, pid, threads: [], tasks: [], error: error.message }],
  );
  return { healthy: !isAlarmed && hasAll, summary, workers: [...workers, ...unread] };
}

/**
 * Among equals, requests come before background work, the application before libraries, one that waits for an answer
 * before one that waits for work, and many before few.
 */
async function entriesOf({ threads, tasks, sources }: ObservedWorker): Promise<Entry[]> {
  const entries = await Promise.all([
    ...threads.map(async (each) => ({ kind: "thread" as const, group: await judge(each, sources) })),
    ...tasks.map(async (each) => ({ kind: "task" as const, group: await judge(each, sources) })),
  ]);
  const weight = ({ group }: Entry) =>
    4 * Number(group.requests !== undefined) + 2 * Number(group.own.includes(true)) + Number(!group.waitsForWork);
  return entries.sort(
    (a, b) => rankOf(a.group) - rankOf(b.group) || weight(b) - weight(a) || b.group.count - a.group.count,
  );
}

function publicFields({ own, waitsForWork, observed, ...group }: JudgedGroup): Group {
  return group;
}

function bytesOf(workers: WorkerStacks[]): number {
  return JSON.stringify(workers, (key, value) => (key === "locals" || value?.native ? undefined : value)).length;
}

function folded(entries: Entry[], most: typeof MOST_SHOWN): { kind: Entry["kind"]; group: Group }[] {
  const [active, idle] = [entries.filter(isActive), entries.filter((each) => !isActive(each))];
  const named = idle.filter(({ group }) => group.own.includes(true)).slice(0, most.idle);
  const rest = (["thread", "task"] as const).flatMap((kind) => {
    const groups = idle.filter((each) => each.kind === kind && !named.includes(each)).map(({ group }) => group);
    const [names, count] = [groups.flatMap(({ names }) => names), groups.reduce((sum, { count }) => sum + count, 0)];
    return count > 0 ? [{ kind, group: { names, count, state: "idle" as const, frames: [] } }] : [];
  });
  return [
    ...active
      .slice(0, most.active)
      .map(({ kind, group }) => ({ kind, group: { ...publicFields(group), frames: foldedFrames(group) } })),
    ...named.map(({ kind, group }) => ({ kind, group: { ...publicFields(group), frames: placeOnly(group) } })),
    ...rest,
  ].map(({ kind, group }) => ({ kind, group: { ...group, names: [...new Set(group.names)].slice(0, SHOWN_NAMES) } }));
}

function placeOnly({ frames, own }: JudgedGroup): StackFrame[] {
  return frames.filter((_, index) => index === own.indexOf(true)).map(({ name, file, line }) => ({ name, file, line }));
}

/** The application's frames, the innermost native and Python ones, and the library's frame that the application called. */
function foldedFrames({ frames, own }: JudgedGroup): StackFrame[] {
  const [python, innermost] = [frames.findIndex(({ native }) => !native), own.indexOf(true)];
  const owned = own.flatMap((isOwn, index) => (isOwn ? [index] : [])).slice(0, SHOWN_OWN_FRAMES);
  const isShown = (index: number) =>
    owned.includes(index) ||
    index === python ||
    index === innermost - 1 ||
    index < Math.min(python, SHOWN_NATIVE_FRAMES);
  const shown: StackFrame[] = [];
  for (const [index, frame] of frames.entries()) {
    const above = shown.at(-1);
    if (isShown(index) || !above) shown.push({ ...frame });
    else above.folded = (above.folded ?? 0) + 1;
  }
  return shown;
}

function causeText({ group, kind }: Entry, entries: Entry[]): string {
  const { state, count, names, requests, waits_for, observed } = group;
  const place = group.frames[group.own.indexOf(true)] ?? group.frames.find(({ native }) => !native) ?? group.frames[0];
  const where = place ? ` in ${place.name} at ${basename(place.file)}:${place.line}` : "";
  // anyio names a task after its function's whole path, which says nothing if that is a library's closure.
  const one = names[0]?.includes("<locals>") ? `A ${kind}` : `${kind === "thread" ? "Thread" : "Task"} ${names[0]}`;
  const who = count > 1 ? plural(count, kind) : one;
  const subject = `${who}${requests ? `, serving ${requests[0]},` : ""}`;
  const [is, waits] = count > 1 ? ["are", "wait"] : ["is", "waits"];
  if (state === "crashed") return `${subject} crashed${where}.`;
  if (state === "holds_gil") return `${subject} holds the GIL${where}, so no other Python can run in its worker.`;
  if (state === "deadlocked") return `Deadlock: ${cycleText(entries)}.`;
  if (state === "busy") return `${subject} ${is} computing without a break${where}.`;
  if (state !== "blocking") return `${subject} ${waits}${where}${waits_for ? ` for ${waits_for}` : ""}.`;
  if (observed.blocks === 0) return `${subject} blocks the event loop${where}.`;
  return `${subject} ${is}${where}, holding what ${plural(observed.blocks, "other")} ${observed.blocks > 1 ? "wait" : "waits"} for.`;
}

function cycleText(entries: Entry[]): string {
  return entries
    .flatMap(({ kind, group }) =>
      group.observed.waits
        .filter(({ in_cycle }) => in_cycle)
        .map((wait) => `${kind} ${wait.waiter} waits for ${waitText(wait)}`),
    )
    .slice(0, SHOWN_WAITS)
    .join("; ");
}
