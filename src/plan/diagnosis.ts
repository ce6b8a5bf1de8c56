import { below } from "../inspect/source/paths.js";
import type { SourceMap } from "../inspect/source/source-map.js";
import { functionAt } from "../syntax/functions.js";
import { lastPart } from "../syntax/names.js";
import { dependenciesOf } from "./code/dependencies.js";
import type { CodePlace } from "./code/handlers.js";
import type { Project } from "./code/project.js";
import { roleOf } from "./code/roles.js";
import { ROUTE_DOUBTS, type RouteIndex, type RouteMatch } from "./code/routes.js";
import { findTask } from "./code/tasks.js";
import { type LoggedFailure, serviceOf } from "./failures.js";
import { confidenceAfter, type Doubt, doubtsOfPlace, doubtsOfTraceback } from "./frames/doubts.js";
import { type FrameLocation, locateFrames, locateInContainer, ownFrameBelow } from "./frames/locator.js";
import type { LoggedRequest } from "./log/requests.js";
import {
  type LoggedException,
  rootCauseFirst,
  type TracebackFrame,
  UNREAD_FRAME,
} from "./log/tracebacks/logged-exception.js";
import type { PlanTarget } from "./plan.js";

/** A place worth a breakpoint, and why. */
export interface Suggestion extends FrameLocation, Pick<PlanTarget, "rationale" | "evidence" | "confidence"> {
  kind: PlanTarget["breakpoint_kind"];
  name: string;
  frame?: TracebackFrame;
  /** What lowered its confidence, or moved it. */
  doubts?: Doubt[];
}

export interface Codebase {
  source: SourceMap;
  project: Project;
  routes: RouteIndex;
  /** The folder that the image was built from. */
  buildContext?: string | undefined;
  /** The top-level package of the entry point. */
  ownPackage?: string | undefined;
}

/** A logged failure, traced to places in the code. */
export interface Diagnosis {
  failure: LoggedFailure;
  request?: LoggedRequest | undefined;
  handler?: RouteMatch | undefined;
  /** The exception nearest the root cause that has an application frame; failing that, the root cause. */
  root?: LoggedException | undefined;
  /** The best first. */
  suggestions: Suggestion[];
}

const MAX_CANDIDATE_REQUESTS = 8;

/** Ranks the deepest application frame of the root cause, then its callers, then the handler or task. */
export async function diagnose(failure: LoggedFailure, code: Codebase): Promise<Diagnosis> {
  const isInService = serviceFileTest(failure.origin, code);
  const links = failure.raised ? rootCauseFirst(failure.raised) : [];
  const frames = links.flatMap((link) => link.frames);
  let located = await locateFrames(frames, { ...code, isInService });
  // If the checkout has the handler and none of the frames, then those are libraries', wherever they are installed.
  const known =
    located.size > 0 || frames.length === 0 ? undefined : chooseRequest(failure, [], code, isInService).handler;
  const isInCheckout = known !== undefined && !known.doubt && below(code.source.root, known.file) !== undefined;
  if (located.size === 0 && !isInCheckout) located = await locateInContainer(frames, { ...code, isInService });
  const root = links.find((link) => link.frames.some((frame) => located.has(frame)));
  const suggestions: Suggestion[] = [];
  for (const link of links) {
    const own = link.frames.toReversed().flatMap((frame) => {
      const place = located.get(frame);
      return place ? [{ ...place, frame }] : [];
    });
    for (const [index, place] of own.entries()) {
      if (suggestions.some(({ file, line }) => file === place.file && line === place.line)) continue;
      const suggestion = await suggestFrame(place, link, own[index - 1]?.frame, link === root, failure, code);
      const doubts = [
        ...doubtsOfPlace(
          place,
          place.frame,
          below(code.source.root, place.file) ?? place.file,
          code.source.checkout.files.length > 0,
        ),
        ...(failure.raised && suggestions.length === 0
          ? doubtsOfTraceback(failure.raised, link, place.frame, code.source)
          : []),
      ];
      suggestions.push({ ...suggestion, doubts, confidence: confidenceAfter(doubts, suggestion.confidence) });
    }
  }

  const { request, handler } = chooseRequest(failure, suggestions, code, isInService);
  const isIn = (place: CodePlace) => (suggestion: Suggestion) =>
    suggestion.file === place.file && suggestion.name === place.name;
  if (request && handler) {
    const caller = suggestions.find(isIn(handler));
    if (caller && caller !== suggestions[0])
      Object.assign(caller, { kind: "route", rationale: `Handles ${endpointOf(request)}. ${caller.rationale}` });
    if (!caller) suggestions.push(...suggestHandler(request, handler, failure, suggestions.length === 0, code));
  }
  const task = failure.task === undefined ? undefined : findTask(code.project, failure.task);
  if (task && !suggestions.some(isIn(task))) {
    suggestions.push({
      ...task,
      kind: "worker",
      rationale: `Runs the task ${failure.task}, which failed.`,
      evidence: failure.lines,
      confidence: "medium",
    });
  }
  return { failure, request, handler, root: root ?? links[0], suggestions };
}

async function suggestFrame(
  place: FrameLocation & { frame: TracebackFrame },
  link: LoggedException,
  callee: TracebackFrame | undefined,
  isRoot: boolean,
  failure: LoggedFailure,
  { source, project }: Codebase,
): Promise<Suggestion> {
  const { frame, file, line } = place;
  const { functions } = project.module(file, project.texts.get(file) ?? (await source.text(file)));
  const enclosing = frame.name === "<module>" ? undefined : functionAt(functions, line)?.name;
  const name =
    (place.verdict === "deployed" ? undefined : enclosing) ??
    frame.name?.replace("<unknown>", "<module>") ??
    "<module>";
  const role = roleOf(project, file, name === "<module>" ? undefined : name);
  const quote = `File "${frame.file}", line ${frame.line}${frame.name ? `, in ${frame.name}` : ""}`;
  if (callee) {
    const rationale =
      callee.name === "<module>" || !callee.name
        ? "Leads to the import that fails."
        : `Calls ${callee.name} on the way to the failure.`;
    return { ...place, name, kind: role, rationale, evidence: [quote], confidence: "medium" };
  }
  const evidence = [...failure.lines, quote, ...(link.type ? [headline(link)] : [])];
  if (!isRoot) {
    return {
      ...place,
      name,
      kind: "exception",
      rationale: `${shortName(link) || "Another exception"} comes from here as part of the same failure.`,
      evidence,
      confidence: "medium",
    };
  }
  const isInnermost = link.frames.at(-1) === frame;
  return {
    ...place,
    name,
    kind: "exception",
    rationale: reasonFor(link, frame, isInnermost, failure, source),
    evidence,
    confidence: "high",
  };
}

function reasonFor(
  link: LoggedException,
  frame: TracebackFrame,
  isInnermost: boolean,
  { kind, raised }: LoggedFailure,
  source: SourceMap,
): string {
  if (link.type === "") return "The deepest application frame of a traceback that is cut off.";
  if (kind === "timeout" || link.type === "Timeout") return "The worker was here when its time ran out.";
  if (link.type.startsWith("Fatal") || link.type === "Stack dump")
    return "The thread was here when its stack was dumped.";
  if (frame.name === undefined) return "This line does not parse, so it cannot be stopped at: fix it.";
  const isOwnBelow = link.frames.includes(UNREAD_FRAME) || ownFrameBelow(link.frames, frame, source) !== undefined;
  const where = isInnermost
    ? `${shortName(link)} is raised here`
    : `${shortName(link)} comes from ${isOwnBelow ? "code" : "a library"} that is called here`;
  return raised && raised.type !== link.type && raised.type !== ""
    ? `${where}: the root cause of the ${shortName(raised)}.`
    : `${where}.`;
}

/** Workers that share a stream mix their lines, so the request is the one whose handler is in the traceback. */
function chooseRequest(
  failure: LoggedFailure,
  suggestions: readonly Suggestion[],
  { routes }: Codebase,
  isInService: (file: string) => boolean,
): Pick<Diagnosis, "request" | "handler"> {
  const isPreferred = (file: string) => isInService(file) || suggestions.some((each) => each.file === file);
  const options = failure.requests
    .filter((request, index, all) => all.findIndex((other) => endpointOf(other) === endpointOf(request)) === index)
    .slice(0, MAX_CANDIDATE_REQUESTS)
    .map((request) => ({ request, handler: routes.find(request, isPreferred) }));
  const proven = options.find(({ handler }) =>
    suggestions.some(({ file, name }) => file === handler?.file && name === handler.name),
  );
  const isTask = failure.task !== undefined;
  return proven ?? (isTask ? {} : (options[0] ?? {}));
}

function suggestHandler(
  request: LoggedRequest,
  handler: RouteMatch,
  failure: LoggedFailure,
  isOnly: boolean,
  { project }: Codebase,
): Suggestion[] {
  const outcome = failure.kind === "timeout" ? "timed out" : request.status ? `answered ${request.status}` : "failed";
  const rationale = `Handles ${endpointOf(request)}, which ${outcome}.`;
  const { lines, raised } = failure;
  const evidence = lines.length > 0 || !raised ? lines : [headline(raised)];
  const isUnread = raised && rootCauseFirst(raised).some(({ frames }) => frames.includes(UNREAD_FRAME));
  const dependencies = isOnly ? dependenciesOf(project, handler) : [];
  return [
    routeSuggestion(handler, rationale, evidence, isOnly && !isUnread ? "medium" : "low"),
    ...dependencies.map(
      (place): Suggestion => ({
        ...place,
        kind: "dependency",
        rationale: `Runs before ${handler.name}.`,
        evidence,
        confidence: "low",
      }),
    ),
  ];
}

/** A route's handler. If the route is in doubt, the rationale says why and the confidence is low. */
export function routeSuggestion(
  { doubt, ...place }: RouteMatch,
  rationale: string,
  evidence: string[],
  confidence: Suggestion["confidence"],
): Suggestion {
  if (doubt === undefined) return { ...place, kind: "route", rationale, evidence, confidence };
  const hedged = `${rationale.replace(/^Handles/, "May handle")} ${ROUTE_DOUBTS[doubt]}`;
  return { ...place, kind: "route", rationale: hedged, evidence, confidence: "low" };
}

/** Tests whether a file of a monorepo is the service's: in its build context, or else in a folder of its name. */
export function serviceFileTest(origin: string, { source, buildContext }: Codebase): (file: string) => boolean {
  const service = `-${serviceOf(origin).replaceAll("_", "-")}`;
  return (file) => {
    if (buildContext !== undefined && buildContext !== source.root) return below(buildContext, file) !== undefined;
    return file
      .slice(source.root.length)
      .split(/[\\/]/)
      .some((folder) => folder !== "" && service.endsWith(`-${folder.replaceAll("_", "-")}`));
  };
}

export function endpointOf({ method, path }: LoggedRequest): string {
  return method === undefined ? path : `${method} ${path}`;
}

function shortName({ type }: LoggedException): string {
  return /\.[A-Z]\w*$/.test(type) ? lastPart(type) : type;
}

export function headline({ type, message }: LoggedException): string {
  const [first = ""] = message.split("\n", 1);
  return first === "" ? type : `${type}: ${first}`;
}
