import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import type { Limit } from "./instance.js";

/** What the relay takes, with a margin. docs/support.md has the measurements. */
export const NEEDS = {
  memory: { amount: 12, unit: "MiB", size: 2 ** 20, option: "--memory" },
  pids: { amount: 16, unit: "threads", size: 1, option: "--pids-limit" },
};

/** A hint for an instance that cannot be entered. */
export const LOGS_WORK = `${mention.operation("logs")} and ${mention.operation("breakpoint_plan")} work on it as it is.`;

/** What is known when the free memory or threads under a container's limit are checked. */
export interface RoomCheck {
  limit: Limit;
  /** The name of the instance that has the limit. */
  name: string;
  /** A sentence on what has run there so far. */
  outcome: string;
  /** The command that changes limits without a restart, if there is one. */
  updater?: string;
}

/** Throws unless `free`, in bytes or threads, is enough for a relay. */
export function requireRoomForRelay(free: number, { limit, name, outcome, updater }: RoomCheck): void {
  const { amount, unit, size, option } = NEEDS[limit];
  const left = Math.max(Math.floor(free / size), 0);
  if (left >= amount) return;
  const how = updater ? ` with \`${updater} ${option}\`, which needs no restart` : "";
  throw new PodbreakError(
    "LIMIT_EXCEEDED",
    `The ${limit} limit of ${name} leaves ${left} ${unit}, and looking into it safely takes ${amount}. ${outcome}`,
    { hint: `Raise the limit${how}. ${LOGS_WORK}`, details: { blocker: limit } },
  );
}

/** The refusal for a limit that is set, when nothing tells how much of it is left. */
export function roomUnknown({ limit, name, outcome }: RoomCheck, reason: string, remedy: string): PodbreakError {
  return new PodbreakError(
    "LIMIT_EXCEEDED",
    `${name} has a ${limit} limit, and podbreak cannot tell how much of it is left: ${reason}. ${outcome}`,
    { hint: `${remedy}, or run it without that limit. ${LOGS_WORK}`, details: { blocker: limit } },
  );
}
