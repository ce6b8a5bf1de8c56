import { PodbreakError } from "../errors.js";
import { requireRoomForRelay, roomUnknown } from "../runtime/room.js";
import type { ExecStream, Limit, RuntimeKind } from "../runtime/runtime.js";
import { malformed } from "./frames.js";
import type { Relay } from "./relay.js";

const REPORT = /^podbreak-room (-?\d+|unlimited|unknown) (-?\d+|unlimited|unknown)\n$/;

/** Where a relay starts. A helper or a copy has no `runtime`, and no limit that a service depends on. */
export interface Place {
  name: string;
  runtime?: RuntimeKind;
  limits: readonly Limit[];
}

/** Judges the bootstrap's report of the room in its cgroups, before the relay's code is sent. */
export function requireRoomToLoad(line: string, place: Place, stream: ExecStream): void {
  const { name, runtime, limits } = place;
  const [, memory, pids] = REPORT.exec(line) ?? [];
  if (!memory || !pids) throw line ? malformed("a report of its limits that cannot be read") : ended(place, stream);
  for (const [limit, free] of [
    ["memory", memory],
    ["pids", pids],
  ] as const) {
    const check = {
      limit,
      // A local relay is podbreak's child, so these are not the target's cgroups.
      name: runtime === "local" ? "podbreak's own cgroup" : name,
      outcome: "Only a bare interpreter ran in it, to find that out.",
    };
    // A sandbox, or a limit on the pod alone, can show no memory limit where there is one.
    const isHidden = free === "unknown" || (limit === "memory" && free === "unlimited");
    if (/\d/.test(free)) {
      requireRoomForRelay(Number(free), check);
    } else if (isHidden && limits.includes(limit) && !stream.roomFound?.includes(limit)) {
      throw roomUnknown(check, "its cgroup files do not show that", "Let the container read its own /sys/fs/cgroup");
    }
  }
}

/** The words of `podbreak_relay.limits.declared`. An ephemeral container counts against its pod's memory limit. */
export function declaredIn({ runtime, limits }: Place): string {
  return [...limits, ...(runtime === "kubernetes" ? ["helper"] : [])].join(" ");
}

/** Says so if room could not be checked for the relay or for these processes, where no limit is known to be set. */
export async function uncheckedLimitNotes(
  relay: Relay,
  name: string,
  pids: number[],
  signal: AbortSignal,
): Promise<string[]> {
  const limits = await relay.uncheckedLimits(pids, signal);
  if (limits.length === 0) return [];
  return [
    `The cgroup files of ${name} cannot be read. If a ${limits.join(" or ")} limit applies to it, ` +
      "podbreak has not checked that there is room under that limit.",
  ];
}

function ended({ name, limits }: Place, stream: ExecStream): Error {
  const diagnostics = stream.diagnostics().trim();
  const hint = limits.includes("memory")
    ? "It may have run out of memory. Check how near it is to its limit before you try again."
    : "Check that it is still running, and try again.";
  const details = diagnostics ? { relay_diagnostics: diagnostics } : {};
  const message = `The stream to ${name} ended while its limits were being read.`;
  return stream.failure?.() ?? new PodbreakError("RUNTIME_UNREACHABLE", message, { hint, details });
}
