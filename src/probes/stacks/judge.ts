/** Tells what each group of threads or tasks is doing, and puts its frames in the checkout's terms. */
import type { SourceMap } from "../../inspect/source/source-map.js";
import { ownFrames, sourceLine } from "../own-frames.js";
import type { ObservedGroup } from "./observed.js";
import type { Group, StackFrame, State } from "./shapes.js";
import { type Wait, waitOf, waitText } from "./waits.js";

/** The CPUs that a group must take, inside one call of the application, to count as busy. */
const BUSY_CPU = 0.2;

export interface JudgedGroup extends Group {
  /** For each frame, whether it is the application's. */
  own: boolean[];
  /** Whether it only waits for more work, or for other tasks. */
  waitsForWork: boolean;
  observed: ObservedGroup;
}

export async function judge(observed: ObservedGroup, sources: SourceMap): Promise<JudgedGroup> {
  const own = ownFrames(observed.frames, sources);
  const innermost = own.indexOf(true);
  const frames = await Promise.all(
    observed.frames.map(async ({ locals, ...frame }, index): Promise<StackFrame> => {
      if (frame.native) return frame;
      const { file, line } = await sources.toLocal(frame.file, frame.line);
      const source = index === innermost ? await sourceLine(sources, file, line) : undefined;
      return { ...frame, file, line, ...(source && { source }), ...(own[index] && locals && { locals }) };
    }),
  );
  const below = observed.frames.slice(0, innermost < 0 ? undefined : innermost).filter(({ native }) => !native);
  const wait = observed.is_still && !observed.knownState ? waitOf(below, frames[innermost]?.source) : undefined;
  const state = stateOf(observed, own, wait);
  const waits_for = [...new Set(observed.waits.map(waitText))].join("; ") || (state === "idle" ? "" : wait?.text);
  const { names, count, requests } = observed;
  return {
    names,
    count,
    state,
    ...(requests.length > 0 && { requests }),
    ...(waits_for && { waits_for }),
    frames,
    own,
    waitsForWork: wait?.kind === "work",
    observed,
  };
}

function stateOf(group: ObservedGroup, own: boolean[], wait: Wait | undefined): State {
  const [isInApplication, hasRequest] = [own.includes(true), group.requests.length > 0];
  const staysInApplication = own.slice(group.moved).includes(true);
  if (group.knownState) return group.knownState;
  if (group.waits.some(({ in_cycle }) => in_cycle)) return "deadlocked";
  const waitsForLock = group.waits.some(({ kind }) => kind === "lock" || kind === "semaphore");
  if (group.blocks > 0 && !waitsForLock) return "blocking";
  if (group.is_on_loop && group.is_still && isInApplication) return "blocking";
  if (staysInApplication && group.cpu >= BUSY_CPU) return "busy";
  if (!isInApplication && !hasRequest) return waitsForLock && group.waits[0]?.holders.length ? "blocked" : "idle";
  if (waitsForLock || wait?.kind === "resource") return "blocked";
  // A group that waits for a thread or a task counts as idle. If that one is stuck, its own entry says so.
  if (group.waits.length > 0) return "idle";
  if (hasRequest) return group.is_still || staysInApplication ? "waiting" : "working";
  if (!group.is_still) return "working";
  return wait?.kind === "work" ? "idle" : "waiting";
}
