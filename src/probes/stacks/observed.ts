import type { RawGroup } from "../../agent/protocol.js";
import type { SourceMap } from "../../inspect/source/source-map.js";
import type { OutsideThread } from "../../outside/shapes.js";
import { isAgentFrame, isAgentThread } from "../own-frames.js";
import type { StackFrame } from "./shapes.js";

/** What the agent, py-spy or a core file has shown of some threads or tasks. Files and lines are the container's. */
export interface ObservedGroup extends Omit<RawGroup, "frames"> {
  frames: StackFrame[];
  /** A state that py-spy or a core file has shown directly, and that the agent cannot see. */
  knownState?: "crashed" | "holds_gil";
}

export interface ObservedWorker {
  instance: string;
  pid: number;
  sources: SourceMap;
  threads: ObservedGroup[];
  tasks: ObservedGroup[];
}

export function fromAgent({ frames, ...group }: RawGroup): ObservedGroup {
  return {
    ...group,
    frames: frames.map(({ locals, ...frame }) => ({ ...frame, ...(locals && { locals: locals.variables }) })),
  };
}

/** Compares two looks at a process from outside, and groups the threads that are alike. */
export function fromOutside(
  earlier: readonly OutsideThread[],
  later: readonly OutsideThread[],
  knownStateOf: (thread: OutsideThread, before: OutsideThread | undefined) => ObservedGroup["knownState"],
): ObservedGroup[] {
  const groups = new Map<string, ObservedGroup>();
  for (const thread of later.filter(({ frames }) => !isAgentThread(frames))) {
    const before = earlier.find(({ ident, name }) => ident === thread.ident && name === thread.name);
    const isSame = before !== undefined && placesOf(before) === placesOf(thread);
    const knownState = knownStateOf(thread, isSame ? before : undefined);
    // A thread that waits for the GIL wakes up every few milliseconds, so it is not busy while another holds the GIL.
    const isBusy =
      thread.isOnCpu && before?.isOnCpu === true && !later.some((each) => each !== thread && each.holdsGil);
    const key = JSON.stringify([placesOf(thread), isSame, knownState, isBusy]);
    const frames = thread.frames.filter((frame) => !isAgentFrame(frame));
    const group = groups.get(key) ?? {
      names: [],
      count: 0,
      ident: thread.ident ?? null,
      requests: [],
      waits: [],
      blocks: 0,
      cpu: 0,
      knownState,
      is_still: isSame && !isBusy,
      is_on_loop: false,
      moved: isSame ? 0 : frames.length,
      frames: frames.map(({ locals, ...frame }) => ({
        ...frame,
        ...(locals && { locals: locals.map((each) => ({ ...each, type: "" })) }),
      })),
    };
    groups.set(key, { ...group, names: [...group.names, thread.name], count: group.count + 1, cpu: Number(isBusy) });
  }
  return [...groups.values()];
}

/** Puts a thread's native frames among its group's, if it is still where the group was. */
export function withNative(group: ObservedGroup, threads: readonly OutsideThread[]): ObservedGroup {
  const found = threads.find(({ ident }) => ident === group.ident)?.frames.filter((frame) => !isAgentFrame(frame));
  if (!found || placesOf({ frames: found }) !== placesOf(group)) return group;
  const rest = [...group.frames];
  const frames = found.flatMap(({ locals, ...frame }) => (frame.native ? frame : (rest.shift() ?? [])));
  const firstSteady = group.frames[group.moved];
  return { ...group, frames, moved: firstSteady ? frames.indexOf(firstSteady) : frames.length };
}

function placesOf({ frames }: { frames: readonly Pick<StackFrame, "file" | "line" | "native">[] }): string {
  return frames.flatMap(({ file, line, native }) => (native ? [] : `${file}:${line}`)).join();
}
