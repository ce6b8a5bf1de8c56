import type { Notice } from "./notices.js";
import { isSameRequest, type Request } from "./requests.js";
import type { Position, Raised, Trace } from "./tracebacks/raised.js";

/** A line or a traceback that may be part of a failure. */
export type Sign =
  | ({ kind: "trace"; request?: Request | undefined } & Trace)
  | { kind: "request"; end: Position; request: Request; text: string }
  | { kind: "notice"; end: Position; notice: Notice; text: string };

type Of<Kind> = Extract<Sign, { kind: Kind }>;

/** One thing that went wrong, with all that the log says about it. */
export interface Incident {
  kind: "exception" | "request" | "timeout" | "killed" | "boot" | "task";
  at: Position;
  raised?: Raised | undefined;
  /** The requests that may have led to it, the likeliest first. */
  requests: Request[];
  task?: string | undefined;
  /** The log's lines about it, apart from the traceback. */
  lines: string[];
  /** Another traceback of the same request was counted already. */
  isEcho?: boolean;
}

/** How many lines may part a traceback from its request's lines. Busy workers write in between. */
const REACH = 12;

/** Gives each traceback the request or task that led to it. What no traceback explains is an incident of its own. */
export function correlate(signs: readonly Sign[]): Incident[] {
  const claimed = new Set<Sign>();
  const incidents: Incident[] = [];
  const around = (index: number) => signs.slice(Math.max(0, index - 2 * REACH), index + 2 * REACH);
  for (const [index, sign] of signs.entries()) {
    if (sign.kind === "trace") incidents.push(explain(sign, around(index), claimed));
  }
  for (const [index, sign] of signs.entries()) {
    if (sign.kind === "trace" || claimed.has(sign)) continue;
    const near = around(index).filter(
      (other) => !claimed.has(other) && Math.abs(other.end.step - sign.end.step) <= REACH,
    );
    const incident = sign.kind === "request" ? ofRequest(sign, near, claimed) : ofNotice(sign, near, claimed);
    if (incident) incidents.push(incident);
  }
  return incidents.sort((a, b) => a.at.order - b.at.order);
}

function explain(trace: Of<"trace">, signs: readonly Sign[], claimed: Set<Sign>): Incident {
  const isBefore = (sign: Sign) => sign.end.order <= trace.start.order;
  const distance = (sign: Sign) =>
    Math.max(0, isBefore(sign) ? trace.start.step - sign.end.step : sign.end.step - trace.end.step + 1);
  const near = signs.filter((sign) => distance(sign) <= REACH).sort((a, b) => distance(a) - distance(b));
  const notices = near.filter((sign) => sign.kind === "notice");
  const requests = near.filter((sign) => sign.kind === "request");

  // uvicorn logs the response before the traceback. Nearly everything else logs it after.
  const isAsgi = notices.some((sign) => sign.notice.kind === "asgi" && isBefore(sign) && distance(sign) <= 2);
  const cost = (sign: Of<"request">) => {
    const isMention = sign.request.status === undefined;
    const isExpectedSide = isBefore(sign) === (isMention || isAsgi) || distance(sign) === 0;
    const taken = claimed.has(sign) ? (isAsgi && distance(sign) <= 3 ? 1 : REACH) : 0;
    return distance(sign) + (isExpectedSide ? 0 : REACH / 2) + (isMention && isBefore(sign) ? -2 : 0) + taken;
  };
  const ranked = requests.filter((sign) => cost(sign) <= REACH).sort((a, b) => cost(a) - cost(b));
  const lead = trace.request ?? ranked[0]?.request;
  const isEcho = ranked[0] !== undefined && ranked[0].request === lead && claimed.has(ranked[0]);
  const own = lead ? claimLinesOf(lead, requests, claimed) : [];

  const task = notices.find((sign) => sign.notice.task && isBefore(sign) === (sign.notice.kind !== "task-done"));
  const events = notices.filter(({ notice }) => notice.kind !== "asgi" && notice.kind !== "task-done");
  const related = events.filter(
    (sign) => isAbout(sign.notice, trace.raised) || (sign.notice.kind === "task-failed" && distance(sign) <= 1),
  );
  const isDumpedTwice = related.some((sign) => sign.notice.kind === "timeout" && claimed.has(sign));
  for (const sign of related) claimed.add(sign);
  const event = related.map(({ notice }) => notice.kind).find((kind) => kind === "timeout" || kind === "boot");
  return {
    kind: event ?? "exception",
    at: trace.end,
    raised: trace.raised,
    requests:
      lead && event !== "boot"
        ? [completed(lead, requests), ...requests.map((sign) => completed(sign.request, requests))]
        : [],
    task: (task ?? related.find((sign) => sign.notice.task))?.notice.task,
    lines: [...new Set([...related, ...own].map((sign) => sign.text))],
    isEcho: isEcho || isDumpedTwice,
  };
}

function isAbout({ kind }: Notice, { type }: Raised): boolean {
  if (kind === "timeout") return /SystemExit|TimeLimit|Timeout$|Fatal|Stack dump/.test(type);
  return kind === "boot" || (kind === "killed" && /SystemExit|WorkerLost|Fatal/.test(type));
}

/** A request has up to two lines: a message that names it, and its access line. */
function claimLinesOf(request: Request, signs: readonly Of<"request">[], claimed: Set<Sign>): Of<"request">[] {
  const same = signs.filter((sign) => !claimed.has(sign) && isSameRequest(sign.request, request));
  const lines = [same.find((sign) => !sign.request.status), same.find((sign) => sign.request.status)].flatMap(
    (sign) => sign ?? [],
  );
  for (const sign of lines) claimed.add(sign);
  return lines;
}

/** Django's message lacks the method, and most lack the query: the access line has both. */
function completed(request: Request, signs: readonly Of<"request">[]): Request {
  if (request.status !== undefined && request.method !== undefined) return request;
  return (
    signs.find((sign) => sign.request.status && sign.request.method && isSameRequest(sign.request, request))?.request ??
    request
  );
}

function ofRequest(sign: Of<"request">, near: readonly Sign[], claimed: Set<Sign>): Incident {
  const requests = near.filter((other) => other.kind === "request");
  const lines = claimLinesOf(sign.request, requests, claimed).map((line) => line.text);
  return { kind: "request", at: sign.end, requests: [completed(sign.request, requests)], lines };
}

function ofNotice(sign: Of<"notice">, near: readonly Sign[], claimed: Set<Sign>): Incident | undefined {
  const { kind, task } = sign.notice;
  if (kind === "asgi" || kind === "task-done") return undefined;
  // A worker that timed out is then killed, and the server says so in several lines.
  const sequels = near.filter(
    (other) => other.kind === "notice" && !other.notice.task && [kind, "killed"].includes(other.notice.kind),
  );
  const request =
    kind === "timeout"
      ? near.find(
          (other): other is Of<"request"> =>
            other.kind === "request" && other.end.order >= sign.end.order && other.end.step - sign.end.step <= 3,
        )
      : undefined;
  for (const other of [...sequels, ...(request ? [request] : [])]) claimed.add(other);
  return {
    kind: kind === "task-failed" ? "task" : kind,
    at: sign.end,
    requests: request ? [request.request] : [],
    task,
    lines: [sign.text],
  };
}
