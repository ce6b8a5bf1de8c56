import { PodbreakError } from "../errors.js";
import type { Limit } from "./runtime.js";

/** What the relay takes, with a margin. docs/support.md has the measurements. */
const NEEDS = {
  memory: { amount: 12, unit: "MiB", size: 2 ** 20, option: "--memory" },
  pids: { amount: 16, unit: "threads", size: 1, option: "--pids-limit" },
};

const LOGS_WORK = "`podbreak logs` and `podbreak plan` work as it is.";

/** A look at the room under one of a container's limits. */
export interface RoomCheck {
  limit: Limit;
  /** Whose limit it is. */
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
