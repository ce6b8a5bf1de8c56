import { type Diagnosis, endpointOf, headline } from "./diagnosis.js";
import type { LogSummary } from "./log/log-reader.js";
import { rootCauseFirst, UNREAD_FRAME } from "./log/tracebacks/logged-exception.js";
import type { PlanFailure } from "./plan.js";

export function describe(diagnosis: Diagnosis, log: LogSummary): PlanFailure {
  const { failure, request } = diagnosis;
  const { kind, count, at, origin, task } = failure;
  const cause = causeOf(diagnosis);
  return {
    kind,
    summary: summaryOf(diagnosis, log),
    ...(cause && { cause }),
    count,
    last_seen: at.time ?? null,
    instance: origin || null,
    endpoint: request ? endpointOf(request) : null,
    task: task ?? null,
  };
}

function summaryOf(diagnosis: Diagnosis, log: LogSummary): string {
  const { failure, request, root } = diagnosis;
  if (failure.kind === "request") {
    const outcome = request?.status ? `HTTP ${request.status}` : "A failed request";
    return log.isTail || hasTracebackAbove(diagnosis, log) ? outcome : `${outcome} with no traceback`;
  }
  if (root === undefined) return (failure.lines[0] ?? "").replace(/^(?:\[[^\]]*\] *)+/, "");
  const logged =
    headline(root) || `A traceback that ${root.frames.includes(UNREAD_FRAME) ? "could not be read" : "is cut off"}`;
  return failure.kind === "timeout" ? `Timed out (${logged})` : logged;
}

/** A library often wraps an error that has no frame of the application's, in words that hide it. */
function causeOf({ failure, root }: Diagnosis): string | undefined {
  const [first] = failure.raised ? rootCauseFirst(failure.raised) : [];
  if (!first?.type || !root || root.message.includes(first.message)) return undefined;
  return headline(first);
}

function hasTracebackAbove({ failure }: Diagnosis, { failures }: LogSummary): boolean {
  return failures.some(
    (other) => other.raised && other.origin === failure.origin && other.at.lineNumber <= failure.at.lineNumber,
  );
}

/** What the log lacks, or has in a form that could not be read, of a failure for which no frame was found. */
export function gapsIn(diagnosis: Diagnosis, log: LogSummary): string[] {
  const { failure, suggestions } = diagnosis;
  if (suggestions[0]?.frame) return [];
  if (failure.raised === undefined) {
    if (failure.kind !== "request") return [];
    if (hasTracebackAbove(diagnosis, log)) return ["No traceback above the latest failed request could be tied to it."];
    return log.isTail ? [`Only the last ${log.lines} lines were read. A traceback may lie above them.`] : [];
  }
  const links = rootCauseFirst(failure.raised);
  if (links.some(({ frames }) => frames.includes(UNREAD_FRAME)))
    return ["The log has traceback frames that could not be read. The log as the service wrote it may do better."];
  if (links.some(({ lacksStart }) => lacksStart)) return ["The traceback's start is not in the log."];
  return links.some(({ frames }) => frames.length > 0)
    ? []
    : ["No frame of the traceback is in the log, or none could be read."];
}
