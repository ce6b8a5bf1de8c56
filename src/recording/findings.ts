/** What in a recording deserves a look first. The terminal and the page show the same list. */
import { kindAndPlace } from "./outcomes.js";
import type { Recording } from "./shapes.js";

/** A query that one line runs this often is likely to be one for each row. */
export const REPEATED_QUERY = 5;
/** A line is named if it takes this share of the time, and at least so long. */
const SLOW_SHARE = 0.25;
const SLOW_MS = 10;
/** The `error` of a query or a call that was under way when the recording ended. */
const UNFINISHED = "unfinished";

export interface Finding {
  kind: "raised" | "swallowed" | "repeated" | "failed" | "waiting" | "slow";
  text: string;
  step: number;
  file: string;
  line: number;
}

export function timeText(milliseconds: number): string {
  if (milliseconds >= 1000) return `${(milliseconds / 1000).toFixed(2)} s`;
  return `${milliseconds.toFixed(milliseconds >= 100 ? 0 : milliseconds >= 1 ? 1 : 2)} ms`;
}

export function findingsOf({ exceptions, queries, outgoing, slowest, duration_ms: total }: Recording): Finding[] {
  const finding = (kind: Finding["kind"], text: string, { step, file, line }: Omit<Finding, "kind" | "text">) => ({
    kind,
    text,
    step,
    file,
    line,
  });
  const ofException = ({ type, message, count }: Recording["exceptions"][number]) =>
    `${type}${message && `: ${message}`}${count ? ` (and ${count - 1} more there)` : ""}`;
  const isFailure = ({ error, status }: { error?: string; status?: number | null }) =>
    error !== UNFINISHED && (error !== undefined || (status ?? 0) >= 400);
  return [
    ...(["raised", "swallowed"] as const).flatMap((kind) =>
      onceEach(exceptions)
        .filter(({ outcome }) => outcome === kind)
        .map((each) => finding(kind, ofException(each), each)),
    ),
    ...queries
      .filter(({ count }) => count >= REPEATED_QUERY)
      .map((each) =>
        finding("repeated", `${each.count} times, ${timeText(each.duration_ms)}: ${each.statement}`, each),
      ),
    ...queries.filter(isFailure).map((each) => finding("failed", `${each.error}: ${each.statement}`, each)),
    ...outgoing
      .filter(isFailure)
      .map((each) => finding("failed", `${each.method} ${each.url}: ${each.error ?? each.status}`, each)),
    ...[...queries, ...outgoing]
      .filter(({ error }) => error === UNFINISHED)
      .map((each) => finding("waiting", "url" in each ? `${each.method} ${each.url}` : each.statement, each)),
    ...slowest
      .filter(({ duration_ms }) => duration_ms >= Math.max(SLOW_MS, total * SLOW_SHARE))
      .map((each) =>
        finding("slow", `${timeText(each.duration_ms)} of ${timeText(total)}: ${each.source || each.function}`, each),
      ),
  ];
}

/** Merges the exceptions that have the same outcome, type, line and message, and adds up their `count`. */
function onceEach(exceptions: Recording["exceptions"]): Recording["exceptions"] {
  const merged = new Map<string, Recording["exceptions"][number]>();
  for (const each of exceptions) {
    const key = `${kindAndPlace(each)} ${each.message}`;
    const first = merged.get(key);
    merged.set(key, first ? { ...first, count: (first.count ?? 1) + (each.count ?? 1) } : each);
  }
  return [...merged.values()];
}

/** Why a recording ends before its request or call did. */
export const LIMITS = {
  steps: "The recording reached its limit of steps and ends there. The work ran on.",
  bytes: "The recording reached its limit of bytes and ends there. The work ran on.",
  time: "Recording took too much of the service's time, so it ends there. The work ran on.",
  waiting: "The work was still under way when the wait ended, so the recording ends there.",
};
