import { PodbreakError } from "../errors.js";
import { NEEDS, requireRoomForRelay, roomUnknown } from "../runtime/headroom.js";
import type { ExecStream, Instance, Limit } from "../runtime/instance.js";
import { malformed } from "./frames.js";
import type { Relay } from "./relay.js";

const REPORT = /^podbreak-room (-?\d+|unlimited|unknown) (-?\d+|unlimited|unknown)\n$/;

/** Where a relay starts. A helper or a copy has no limit that a service depends on. */
export interface RelayHost extends Pick<Instance, "name" | "execsOutside" | "helperSharesLimit"> {
  limits: readonly Limit[];
}

/** The reports after which the bootstrap may load the relay, as `cgroups.is_enough` reads them. */
export function enoughRoom(place: RelayHost, stream: ExecStream): string {
  const lineFor = (limit: Limit) => [NEEDS[limit].amount * NEEDS[limit].size, ...acceptedWords(limit, place, stream)];
  return (["memory", "pids"] as const).map((limit) => lineFor(limit).join(" ")).join("\n");
}

/** Throws for a report that is not `enoughRoom`, and says why. */
export function requireRoomToLoad(line: string, place: RelayHost, stream: ExecStream): void {
  const { name, execsOutside } = place;
  const [, memory, pids] = REPORT.exec(line) ?? [];
  if (!memory || !pids) throw line ? malformed("a report of its limits that cannot be read") : ended(place, stream);
  for (const [limit, free] of [
    ["memory", memory],
    ["pids", pids],
  ] as const) {
    const check = {
      limit,
      name: execsOutside ? "podbreak's own cgroup" : name,
      outcome: "Only a bare interpreter ran in it, to find that out.",
    };
    if (/\d/.test(free)) {
      requireRoomForRelay(Number(free), check);
    } else if (!acceptedWords(limit, place, stream).includes(free)) {
      throw roomUnknown(check, "its cgroup files do not show that", "Let the container read its own /sys/fs/cgroup");
    }
  }
}

/** Which of the reports that are no number, `unlimited` and `unknown`, are safe to go on after. */
function acceptedWords(limit: Limit, { limits }: RelayHost, { roomFound }: ExecStream): string[] {
  if (!limits.includes(limit) || roomFound?.includes(limit)) return ["unlimited", "unknown"];
  // A sandbox, or a limit on the pod alone, can show no memory limit where there is one.
  return limit === "memory" ? [] : ["unlimited"];
}

/** The declared limits, written as `podbreak_relay.limits.declared` reads them. */
export function declaredIn({ helperSharesLimit, limits }: RelayHost): string {
  return [...limits, ...(helperSharesLimit ? ["helper"] : [])].join(" ");
}

/** Notes for the user on limits that may apply to the relay or to these processes, and could not be checked. */
export async function uncheckedLimitNotes(
  relay: Relay,
  name: string,
  pids: number[],
  signal: AbortSignal,
): Promise<string[]> {
  const limits = await relay.call("unchecked_limits", { pids }, signal);
  if (limits.length === 0) return [];
  return [
    `The cgroup files of ${name} cannot be read. If a ${limits.join(" or ")} limit applies to it, ` +
      "podbreak has not checked that there is room under that limit.",
  ];
}

function ended({ name, limits }: RelayHost, stream: ExecStream): Error {
  const diagnostics = stream.diagnostics().trim();
  const hint = limits.includes("memory")
    ? "It may have run out of memory. Check how near it is to its limit before you try again."
    : "Check that it is still running, and try again.";
  const details = diagnostics ? { relay_diagnostics: diagnostics } : {};
  const message = `The stream to ${name} ended while its limits were being read.`;
  return stream.failure?.() ?? new PodbreakError("RUNTIME_UNREACHABLE", message, { hint, details });
}
