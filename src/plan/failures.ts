import { isLibrary } from "../inspect/source/libraries.js";
import type { Incident } from "./log/incidents.js";
import { isHealthCheck, type RequestTest, shapeOf } from "./log/requests.js";
import { rootCauseFirst } from "./log/tracebacks/logged-exception.js";

/** The incidents that share a cause, described by the latest of them. */
export interface LoggedFailure extends Incident {
  /** The container or pod, where the log names one. */
  origin: string;
  count: number;
}

const MAX_GROUPS = 200;

export class FailureGroups {
  private readonly groups = new Map<string, LoggedFailure>();
  private latestBare: LoggedFailure | undefined;

  constructor(private readonly isWanted?: RequestTest) {}

  add(incident: Incident, origin: string): void {
    if (incident.isBare) this.latestBare = { ...incident, origin, count: 1 };
    if (incident.isBare || isHarmless(incident)) return;
    const wanted = this.isWanted && incident.requests.map(this.isWanted);
    if (wanted?.length && !wanted.includes(true)) return;
    // One cause can fail several endpoints, and the latest of them must not hide the one that is asked for.
    const key = groupKeyOf(incident, origin) + (wanted ? wanted[0] : "");
    const known = this.groups.get(key);
    const count = (known?.count ?? 0) + (known && incident.isDuplicate ? 0 : 1);
    // Spelt out, because spreading incidents of many shapes took a tenth of the time to read a log.
    const { kind, at, raised, requests, task, lines, isAtTop } = incident;
    const next: LoggedFailure = { kind, at, raised, requests, task, lines, isAtTop, origin, count };
    const [latest, other] = known && byRecency(known, next) < 0 ? [known, next] : [next, known];
    if (other && latest.requests.length === 0) latest.requests = other.requests;
    latest.count = count;
    this.groups.set(key, latest);
    if (this.groups.size < 2 * MAX_GROUPS) return;
    for (const [old] of [...this.groups].sort(([, a], [, b]) => byRecency(a, b)).slice(MAX_GROUPS))
      this.groups.delete(old);
  }

  /**
   * A health check's traceback comes last: it repeats every few seconds, and would hide everything else. Bare frames
   * count only in a log with no traceback.
   */
  latestFirst(): LoggedFailure[] {
    const failures = [...this.groups.values()].sort(
      (a, b) => Number(isOfHealthCheck(a)) - Number(isOfHealthCheck(b)) || byRecency(a, b),
    );
    return this.latestBare && !failures.some(({ raised }) => raised) ? [...failures, this.latestBare] : failures;
  }
}

function isOfHealthCheck({ requests: [request], lines }: Incident): boolean {
  return request !== undefined && isHealthCheck(request, lines.join(" "));
}

function isHarmless(incident: Incident): boolean {
  if (incident.raised === undefined) return incident.kind === "request" && isOfHealthCheck(incident);
  const { type, message } = incident.raised;
  // billiard prints this wrapper, and then the exception inside it as a traceback of its own.
  const isWrapper = type === "billiard.einfo.ExceptionWithTraceback";
  return isWrapper || type === "KeyboardInterrupt" || (type === "SystemExit" && message === "0");
}

/**
 * The key by which incidents are grouped: the exception's type and innermost frames, as messages vary with ids and
 * values. With no traceback it is the service and the request or task, so the replicas of one service share a group.
 */
function groupKeyOf({ kind, raised, requests: [request], task }: Incident, origin: string): string {
  if (raised === undefined) return `${kind} ${serviceOf(origin)} ${request ? shapeOf(request) : task}`;
  const links = rootCauseFirst(raised);
  const root = links.find((link) => link.frames.length > 0) ?? raised;
  const own = links.flatMap((link) => link.frames.findLast((frame) => !isLibrary(frame.file)) ?? []);
  if (kind === "timeout") return `${kind} ${task} ${own[0]?.file}:${own[0]?.line}`;
  const places = own[0] ? [own[0]] : root.frames.slice(-8);
  return `${root.type} ${task} ${places.map((frame) => `${frame.file}:${frame.line} ${frame.source}`).join(" ")}`;
}

/** `api` for `api-2`, and for the pod and container `api-5d9c8-x2k/api`. */
export function serviceOf(origin: string): string {
  return origin.replace(/\/.*/, "").replace(/(?:[-_]\d+|(?:-[\da-z]{8,10})?-[\db-df-hj-np-tv-z]{5})$/, "");
}

/**
 * Latest first. Replicas' logs may be printed one after another, so across origins timestamps count before line order.
 */
function byRecency(a: LoggedFailure, b: LoggedFailure): number {
  const apart = a.origin === b.origin ? 0 : instantOf(b) - instantOf(a);
  return apart || b.at.lineNumber - a.at.lineNumber;
}

/** NaN unless the time is the runtime's, which is recognised by its seven or more decimals. */
function instantOf({ at: { time } }: LoggedFailure): number {
  return time !== undefined && /T.*\.\d{7,}/.test(time) ? Date.parse(time) : Number.NaN;
}
