import { join } from "node:path";
import { below, type Mapping, mappingBetween } from "../inspect/source/paths.js";
import type { SourceMap } from "../inspect/source/source-map.js";
import { entryPointOf, guessEntryPoint, locateEntryPoint } from "./code/entry-point.js";
import { modulePath, Project } from "./code/project.js";
import { RouteIndex } from "./code/routes.js";
import {
  type Codebase,
  type Diagnosis,
  diagnose,
  endpointOf,
  headline,
  type Suggestion,
  serviceFileTest,
} from "./diagnosis.js";
import type { LogSummary } from "./log/log-reader.js";
import { isSameRequest } from "./log/requests.js";
import { rootCauseFirst } from "./log/tracebacks/logged-exception.js";
import type { Plan, PlanFailure, PlanTarget } from "./plan.js";
import { targetOf } from "./targets.js";

export interface PlanInputs {
  log: LogSummary;
  source: SourceMap;
  /** Command lines that may name the entry point, the likeliest first. */
  commands?: readonly (readonly string[])[];
  buildContext?: string | undefined;
}

const MAX_TARGETS = 6;
const MAX_FAILURES = 10;
const MAX_FRAMES_SUGGESTED = 4;
const BUSY_ROUTES = 3;

/** The files that the log's tracebacks name, which show the copy of the code that runs. */
export function filesInLog({ failures }: LogSummary): string[] {
  const links = failures.slice(0, MAX_FAILURES).flatMap(({ raised }) => (raised ? rootCauseFirst(raised) : []));
  return [...new Set(links.flatMap((link) => link.frames.map((frame) => frame.file)))];
}

export async function makePlan({ log, source, commands = [], buildContext }: PlanInputs): Promise<Plan> {
  const texts = await Promise.all(
    (await source.files()).map(async (file) => [file, (await source.text(file)) ?? ""] as const),
  );
  const project = new Project(new Map(texts));
  const entry = commands.map(entryPointOf).find(Boolean);
  const code: Codebase = {
    source,
    project,
    routes: new RouteIndex(project),
    buildContext,
    ownPackage: entry?.module.split(".")[0],
  };
  const diagnoses = await diagnoseAll(log, code);
  const notes = new Set([...log.notes, ...source.notes]);

  const [latest] = diagnoses;
  const isBoot = latest?.failure.kind === "boot";
  const first = isBoot ? latest : diagnoses.find(({ suggestions }) => suggestions.length > 0);
  const suggestions = [
    ...shortlist(first?.suggestions ?? []),
    ...diagnoses.flatMap((other) => (other === first ? [] : suggestEarlierFailure(other))),
  ];
  if (latest === undefined) notes.add(log.lines === 0 ? "The log is empty." : "The log shows no failure.");
  else if (latest.suggestions.length === 0)
    notes.add(`The latest failure (${describe(latest).summary}) leads to no line of the application.`);
  if (!first?.suggestions.length) {
    const start =
      (entry && locateEntryPoint(project, entry, join(buildContext ?? source.root, "-"))) ?? guessEntryPoint(project);
    const rationale = "The service's entry point. It runs only at start-up.";
    const entrySuggestions: Suggestion[] = start
      ? [{ ...start, kind: "startup", rationale, evidence: isBoot ? latest.failure.lines : [], confidence: "low" }]
      : [];
    // In a live service only a route can still be hit, so routes come first.
    suggestions.unshift(...(isBoot ? entrySuggestions : [...busiestRoutes(log, code), ...entrySuggestions]));
  }

  const distinct = suggestions.filter(
    (suggestion, index) =>
      suggestions.findIndex(({ file, line }) => file === suggestion.file && line === suggestion.line) === index,
  );
  const targets = await Promise.all(
    distinct.slice(0, MAX_TARGETS).map((suggestion) => targetOf(suggestion, source, notes)),
  );
  const request = (first ?? latest)?.request;
  return {
    inferred_endpoint: request ? endpointOf(request) : null,
    inferred_modules: [...new Set(targets.map(({ file }) => moduleName(file, code)))],
    failures: diagnoses.map(describe),
    targets,
    path_mappings: mappingsOf(targets, source),
    notes: [...notes],
  };
}

async function diagnoseAll({ failures }: LogSummary, code: Codebase): Promise<Diagnosis[]> {
  const all: Diagnosis[] = [];
  for (const failure of failures.slice(0, 3 * MAX_FAILURES)) all.push(await diagnose(failure, code));
  const kept: Diagnosis[] = [];
  for (const diagnosis of all) {
    // A buffered access line can be logged far from its traceback. It is the same failure, so the two are merged.
    const shown = all.find((other) => isSameFailure(diagnosis, other)) ?? diagnosis;
    if (shown !== diagnosis && !kept.includes(shown) && !shown.request?.status) shown.request = diagnosis.request;
    if (!kept.includes(shown)) kept.push(shown);
  }
  return kept.slice(0, MAX_FAILURES);
}

function isSameFailure({ failure, handler, request }: Diagnosis, other: Diagnosis): boolean {
  if (failure.kind !== "request" || !other.root || other.suggestions.length === 0 || !request) return false;
  if (other.request) return isSameRequest(other.request, request);
  return other.suggestions.some(({ file, name }) => file === handler?.file && name === handler.name);
}

/** Keeps the deepest frames, and the handler or task however far up the stack it is. */
function shortlist(suggestions: readonly Suggestion[]): Suggestion[] {
  const top = suggestions.find(({ kind }) => kind === "route" || kind === "worker");
  return suggestions.filter((suggestion, index) => index < MAX_FRAMES_SUGGESTED || suggestion === top);
}

function suggestEarlierFailure({ suggestions: [suggestion] }: Diagnosis): Suggestion[] {
  return suggestion
    ? [
        {
          ...suggestion,
          rationale: `An earlier failure. ${suggestion.rationale}`,
          confidence: suggestion.confidence === "high" ? "medium" : "low",
        },
      ]
    : [];
}

function busiestRoutes({ traffic }: LogSummary, code: Codebase): Suggestion[] {
  const routes = new Map<string, { suggestion: Suggestion; count: number; example: string }>();
  for (const { request, count } of traffic.slice(0, 20)) {
    const handler = code.routes.find(request, serviceFileTest("", code));
    if (handler === undefined) continue;
    const key = `${handler.file}:${handler.line}`;
    const known = routes.get(key) ?? {
      suggestion: { ...handler, kind: "route", rationale: "", evidence: [], confidence: "low" },
      count: 0,
      example: endpointOf(request),
    };
    routes.set(key, { ...known, count: known.count + count });
  }
  return [...routes.values()]
    .sort((a, b) => b.count - a.count)
    .slice(0, BUSY_ROUTES)
    .map(({ suggestion, count, example }) => ({
      ...suggestion,
      rationale: `A busy route: ${count} of the log's requests, such as ${example}.`,
    }));
}

function describe({ failure, request, root }: Diagnosis): PlanFailure {
  const { kind, count, at, origin, task, lines } = failure;
  const logged = root
    ? headline(root) || "A traceback that is cut off"
    : (lines[0] ?? "").replace(/^(?:\[[^\]]*\] *)+/, "");
  const summary =
    kind === "request"
      ? `${request?.status ? `HTTP ${request.status}` : "A failed request"} with no traceback`
      : kind === "timeout" && root
        ? `Timed out (${logged})`
        : logged;
  return {
    kind,
    summary,
    count,
    last_seen: at.time ?? null,
    instance: origin || null,
    endpoint: request ? endpointOf(request) : null,
    task: task ?? null,
  };
}

/** The dotted name, from the topmost folder that is a package. */
function moduleName(file: string, { project, source }: Codebase): string {
  const parts = modulePath(below(source.root, file) ?? file).split("/");
  const isPackage = (end: number) =>
    project.texts.has(
      join(below(source.root, file) === undefined ? "/" : source.root, ...parts.slice(0, end), "__init__.py"),
    );
  const top = parts.findIndex((_, index) => isPackage(index + 1));
  return parts.slice(top).join(".");
}

/** With no container and no known mappings, they are inferred from the targets' local and remote paths. */
function mappingsOf(targets: readonly PlanTarget[], source: SourceMap): Mapping[] {
  if (source.isProved || source.mappings.length > 0) return [...source.mappings];
  const implied = targets.flatMap(({ file, remote_file }) =>
    remote_file && below(source.root, file) ? [mappingBetween(source.root, file, remote_file)] : [],
  );
  return [...new Map(implied.map((mapping) => [mapping.remote_root, mapping] as const).reverse()).values()];
}
