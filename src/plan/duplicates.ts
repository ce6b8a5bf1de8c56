import type { Diagnosis } from "./diagnosis.js";
import { isSameRequest } from "./log/requests.js";

/** Two reports within this many records of each other are of one occurrence. */
const SAME_OCCURRENCE = 2;

/** Merges the failures that the log tells apart, but that the code shows to be one. Keeps the order, the latest first. */
export function distinctFailures(all: readonly Diagnosis[]): Diagnosis[] {
  const kept: Diagnosis[] = [];
  for (const diagnosis of all) {
    // A buffered access line can be logged far from its traceback, which then takes its place in the order.
    const shown = all.find((other) => explains(other, diagnosis)) ?? diagnosis;
    if (shown !== diagnosis && !kept.includes(shown) && !shown.request?.status) shown.request = diagnosis.request;
    if (!kept.includes(shown)) kept.push(shown);
  }
  const distinct: Diagnosis[] = [];
  for (const diagnosis of kept) {
    const at = distinct.findIndex((other) => haveOneCause(other, diagnosis));
    const later = distinct[at];
    if (later) distinct[at] = merged(later, diagnosis);
    else distinct.push(diagnosis);
  }
  return distinct;
}

function explains(traceback: Diagnosis, { failure, handler, request }: Diagnosis): boolean {
  if (failure.kind !== "request" || !traceback.root || !request) return false;
  if (traceback.request) return isSameRequest(traceback.request, request);
  return traceback.suggestions.some(({ file, name }) => file === handler?.file && name === handler.name);
}

/** Loggers differ in whether they quote source and qualify a type, and requests to one handler differ in their paths. */
function haveOneCause(a: Diagnosis, b: Diagnosis): boolean {
  const [[first], [second]] = [a.suggestions, b.suggestions];
  if (!first || first.file !== second?.file || first.line !== second.line) return false;
  if (a.failure.kind !== b.failure.kind || a.failure.task !== b.failure.task) return false;
  if (a.failure.kind === "request") return a.request?.method === b.request?.method && a.handler?.doubt === undefined;
  const [one, other] = [a, b].map(({ root }) => root?.type.split(".").at(-1));
  return first.frame !== undefined && second.frame !== undefined && (one === other || one === "" || other === "");
}

function merged(later: Diagnosis, earlier: Diagnosis): Diagnosis {
  const [a, b] = [later.failure, earlier.failure];
  const isOneOccurrence =
    a.raised !== undefined && a.origin === b.origin && a.at.recordNumber - b.at.recordNumber <= SAME_OCCURRENCE;
  const count = isOneOccurrence ? Math.max(a.count, b.count) : a.count + b.count;
  const whole = later.root?.type === "" ? earlier : later;
  return { ...whole, request: later.request ?? earlier.request, failure: { ...whole.failure, at: a.at, count } };
}
