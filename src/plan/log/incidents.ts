import { type Notice, parseNotice } from "./notices.js";
import { isSameRequest, type LoggedRequest } from "./requests.js";
import type { LoggedException, LoggedTraceback, Position } from "./tracebacks/logged-exception.js";

/** A traceback, a failed request or a server's notice. Events that lie close together make one incident. */
export type LogEvent =
  | ({ kind: "trace"; request?: LoggedRequest | undefined } & LoggedTraceback)
  | { kind: "request"; end: Position; request: LoggedRequest; text: string }
  | { kind: "notice"; end: Position; notice: Notice; text: string };

type EventOf<Kind> = Extract<LogEvent, { kind: Kind }>;

/** One thing that went wrong, with all that the log says about it. */
export interface Incident {
  kind: "exception" | "request" | "timeout" | "killed" | "boot" | "task";
  at: Position;
  raised?: LoggedException | undefined;
  /** The requests that may have led to it, the likeliest first. */
  requests: LoggedRequest[];
  task?: string | undefined;
  /** The log's lines about it, apart from the traceback. */
  lines: string[];
  /** Its traceback is the first thing in the log, so a cause may have come before. */
  isAtTop?: boolean | undefined;
  /** See `LoggedTraceback`. */
  isBare?: boolean;
  /** Another traceback of the same request was counted already. */
  isDuplicate?: boolean;
}

/** How many records may lie between a traceback and its request's lines, as other workers write in between. */
const MAX_DISTANCE = 12;

/** Gives each traceback the request or task that led to it. What no traceback explains is an incident of its own. */
export function correlate(logged: readonly LogEvent[]): Incident[] {
  const events = logged.map(asBootNotice);
  const claimed = new Set<LogEvent>();
  const incidents: Incident[] = [];
  const around = (index: number) => events.slice(Math.max(0, index - 2 * MAX_DISTANCE), index + 2 * MAX_DISTANCE);
  for (const [index, event] of events.entries()) {
    if (event.kind === "trace") incidents.push(incidentOfTraceback(event, around(index), claimed));
  }
  for (const [index, event] of events.entries()) {
    if (event.kind === "trace" || claimed.has(event)) continue;
    const near = around(index).filter(
      (other) => !claimed.has(other) && Math.abs(other.end.recordNumber - event.end.recordNumber) <= MAX_DISTANCE,
    );
    const incident =
      event.kind === "request" ? incidentOfRequest(event, near, claimed) : incidentOfNotice(event, near, claimed);
    if (incident) incidents.push(incident);
  }
  return incidents.sort((a, b) => a.at.lineNumber - b.at.lineNumber);
}

/** gunicorn's master may die of an exception that only says that a worker failed to boot. The worker's is the cause. */
function asBootNotice(event: LogEvent): LogEvent {
  if (event.kind !== "trace" || !event.raised.type.endsWith("HaltServer")) return event;
  const text = `${event.raised.type}: ${event.raised.message}`;
  const notice = parseNotice(text);
  return notice?.kind === "boot" ? { kind: "notice", end: event.end, notice, text } : event;
}

function incidentOfTraceback(trace: EventOf<"trace">, events: readonly LogEvent[], claimed: Set<LogEvent>): Incident {
  const isBefore = (event: LogEvent) => event.end.lineNumber <= trace.start.lineNumber;
  const distance = (event: LogEvent) =>
    Math.max(
      0,
      isBefore(event)
        ? trace.start.recordNumber - event.end.recordNumber
        : event.end.recordNumber - trace.end.recordNumber + 1,
    );
  const near = events.filter((event) => distance(event) <= MAX_DISTANCE).sort((a, b) => distance(a) - distance(b));
  const notices = near.filter((event) => event.kind === "notice");
  const requests = near.filter((event) => event.kind === "request");

  // uvicorn logs the response before the traceback. Nearly everything else logs it after.
  const isAsgi = notices.some((event) => event.notice.kind === "asgi" && isBefore(event) && distance(event) <= 2);
  const cost = (event: EventOf<"request">) => {
    const isMention = event.request.status === undefined;
    const isExpectedSide = isBefore(event) === (isMention || isAsgi) || distance(event) === 0;
    const claimedPenalty = claimed.has(event) ? (isAsgi && distance(event) <= 3 ? 1 : MAX_DISTANCE) : 0;
    return (
      distance(event) +
      (isExpectedSide ? 0 : MAX_DISTANCE / 2) +
      (isMention && isBefore(event) ? -2 : 0) +
      claimedPenalty
    );
  };
  const ranked = requests.filter((event) => cost(event) <= MAX_DISTANCE).sort((a, b) => cost(a) - cost(b));
  const likeliest = trace.request ?? ranked[0]?.request;
  const isDuplicate = ranked[0] !== undefined && ranked[0].request === likeliest && claimed.has(ranked[0]);
  const own = likeliest ? claimLinesOf(likeliest, requests, claimed) : [];

  const task = notices.find((event) => event.notice.task && isBefore(event) === (event.notice.kind !== "task-done"));
  const failureNotices = notices.filter(({ notice }) => notice.kind !== "asgi" && notice.kind !== "task-done");
  const related = failureNotices.filter(
    (event) => isAbout(event.notice, trace.raised) || (event.notice.kind === "task-failed" && distance(event) <= 1),
  );
  const isDumpedTwice = related.some((event) => event.notice.kind === "timeout" && claimed.has(event));
  for (const event of related) claimed.add(event);
  const noticeKind = related.map(({ notice }) => notice.kind).find((kind) => kind === "timeout" || kind === "boot");
  return {
    kind: noticeKind ?? "exception",
    at: trace.end,
    raised: trace.raised,
    requests:
      likeliest && noticeKind !== "boot"
        ? [fromAccessLine(likeliest, requests), ...requests.map((event) => fromAccessLine(event.request, requests))]
        : [],
    task: (task ?? related.find((event) => event.notice.task))?.notice.task,
    lines: [...new Set([...related, ...own].map((event) => event.text))],
    isAtTop: trace.start.recordNumber === 0,
    isDuplicate: isDuplicate || isDumpedTwice,
  };
}

function isAbout({ kind }: Notice, { type }: LoggedException): boolean {
  if (kind === "timeout") return /SystemExit|TimeLimit|Timeout$|Fatal|Stack dump/.test(type);
  return kind === "boot" || (kind === "killed" && /SystemExit|WorkerLost|Fatal/.test(type));
}

/** Claims and returns the lines of a request. There are up to two: a message that names it, and its access line. */
function claimLinesOf(
  request: LoggedRequest,
  events: readonly EventOf<"request">[],
  claimed: Set<LogEvent>,
): EventOf<"request">[] {
  const same = events.filter((event) => !claimed.has(event) && isSameRequest(event.request, request));
  const lines = [same.find((event) => !event.request.status), same.find((event) => event.request.status)].flatMap(
    (event) => event ?? [],
  );
  for (const event of lines) claimed.add(event);
  return lines;
}

/** Prefers the request's access line, which has the method and the query that an error message may lack. */
function fromAccessLine(request: LoggedRequest, events: readonly EventOf<"request">[]): LoggedRequest {
  if (request.status !== undefined && request.method !== undefined) return request;
  return (
    events.find((event) => event.request.status && event.request.method && isSameRequest(event.request, request))
      ?.request ?? request
  );
}

function incidentOfRequest(event: EventOf<"request">, near: readonly LogEvent[], claimed: Set<LogEvent>): Incident {
  const requests = near.filter((other) => other.kind === "request");
  const lines = claimLinesOf(event.request, requests, claimed).map((line) => line.text);
  return { kind: "request", at: event.end, requests: [fromAccessLine(event.request, requests)], lines };
}

function incidentOfNotice(
  event: EventOf<"notice">,
  near: readonly LogEvent[],
  claimed: Set<LogEvent>,
): Incident | undefined {
  const { kind, task } = event.notice;
  if (kind === "asgi" || kind === "task-done") return undefined;
  // A worker that timed out is then killed, and the server says so in several lines.
  const followUps = near.filter(
    (other) => other.kind === "notice" && !other.notice.task && [kind, "killed"].includes(other.notice.kind),
  );
  const request =
    kind === "timeout"
      ? near.find(
          (other): other is EventOf<"request"> =>
            other.kind === "request" &&
            other.end.lineNumber >= event.end.lineNumber &&
            other.end.recordNumber - event.end.recordNumber <= 3,
        )
      : undefined;
  for (const other of [...followUps, ...(request ? [request] : [])]) claimed.add(other);
  return {
    kind: kind === "task-failed" ? "task" : kind,
    at: event.end,
    requests: request ? [request.request] : [],
    task,
    lines: [event.text],
  };
}
