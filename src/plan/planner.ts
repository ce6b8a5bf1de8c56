import { join } from "node:path";
import { below, type Mapping, mappingBetween } from "../inspect/source/paths.js";
import type { SourceMap } from "../inspect/source/source-map.js";
import { entryPointOf, guessEntryPoint, locateEntryPoint } from "./code/entry-point.js";
import { modulePath } from "./code/modules.js";
import { Project } from "./code/project.js";
import { RouteIndex } from "./code/routes.js";
import { sourceTextsOf } from "./code/source-texts.js";
import { type Codebase, type Diagnosis, diagnose, endpointOf, type Suggestion } from "./diagnosis.js";
import { distinctFailures } from "./duplicates.js";
import { busiestRoutes, type Endpoint, handlersOf, isOfEndpoint } from "./endpoints.js";
import type { LogSummary } from "./log/log-reader.js";
import { rootCauseFirst, UNREAD_FRAME } from "./log/tracebacks/logged-exception.js";
import type { Plan, PlanTarget } from "./plan.js";
import { describe, gapsIn } from "./summaries.js";
import { targetOf } from "./targets.js";

export interface PlanInputs {
  log: LogSummary;
  source: SourceMap;
  /** Command lines that may name the entry point, the likeliest first. */
  commands?: readonly (readonly string[])[];
  buildContext?: string | undefined;
  /** Plans for this endpoint alone. The log should have been read with its `matches`. */
  only?: Endpoint | undefined;
}

const MAX_TARGETS = 6;
const MAX_FAILURES = 10;
const MAX_FRAMES_SUGGESTED = 4;

/** The files that the log's tracebacks name, which show the copy of the code that runs. */
export function filesInLog({ failures }: LogSummary): string[] {
  const links = failures.slice(0, MAX_FAILURES).flatMap(({ raised }) => (raised ? rootCauseFirst(raised) : []));
  return [
    ...new Set(links.flatMap((link) => link.frames.flatMap((frame) => (frame === UNREAD_FRAME ? [] : frame.file)))),
  ];
}

export async function makePlan({ log, source, commands = [], buildContext, only }: PlanInputs): Promise<Plan> {
  const project = new Project(await sourceTextsOf(source), source.root);
  const entry = commands.map(entryPointOf).find(Boolean);
  const code: Codebase = {
    source,
    project,
    routes: new RouteIndex(project),
    buildContext,
    ownPackage: entry?.module.split(".")[0],
  };
  const all: Diagnosis[] = [];
  // More are diagnosed than are shown, since some turn out to be one failure, or another endpoint's.
  for (const failure of log.failures.slice(0, 3 * MAX_FAILURES)) all.push(await diagnose(failure, code));
  const handlers = only ? handlersOf(only, log, code) : [];
  const wanted = all.filter((each) => !only || isOfEndpoint(each, only, handlers));
  const diagnoses = distinctFailures(wanted).slice(0, MAX_FAILURES);
  const failures = diagnoses.map((diagnosis) => describe(diagnosis, log));
  const notes = new Set([...log.notes, ...source.notes]);

  const [latest] = diagnoses;
  const isBoot = latest?.failure.kind === "boot";
  const first = isBoot ? latest : diagnoses.find(({ suggestions }) => suggestions.length > 0);
  const best = shortlist(first?.suggestions ?? []);
  const suggestions = [
    ...(first === latest ? best : best.map(asEarlier)),
    ...diagnoses.flatMap((other) => (other === first ? [] : other.suggestions.slice(0, 1).map(asEarlier))),
  ];
  if (log.isEmpty) notes.add("The log is empty.");
  else if (latest === undefined) notes.add(`The log shows no failure${only ? ` of ${only.text}` : ""}.`);
  else if (latest.suggestions.length === 0)
    notes.add(`The latest failure (${failures[0]?.summary}) leads to no line of the application.`);
  for (const note of latest ? gapsIn(latest, log) : []) notes.add(note);
  if (only && !first?.suggestions.length) {
    suggestions.unshift(...handlers);
    if (handlers.length === 0) notes.add(`No route in the source fits ${only.text}.`);
  } else if (!first?.suggestions.length) {
    const start = (entry && locateEntryPoint(project, entry, buildContext ?? source.root)) ?? guessEntryPoint(project);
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
    failures,
    targets,
    path_mappings: mappingsOf(targets, source),
    notes: [...notes],
  };
}

/** Keeps the deepest frames, and the handler or task however far up the stack it is. */
function shortlist(suggestions: readonly Suggestion[]): Suggestion[] {
  const top = suggestions.find(({ kind }) => kind === "route" || kind === "worker");
  return suggestions.filter((suggestion, index) => index < MAX_FRAMES_SUGGESTED || suggestion === top);
}

function asEarlier(suggestion: Suggestion): Suggestion {
  const confidence = suggestion.confidence === "high" ? "medium" : "low";
  const doubts = suggestion.doubts?.map((doubt) => ({ ...doubt, note: `About an earlier failure: ${doubt.note}` }));
  return { ...suggestion, rationale: `An earlier failure. ${suggestion.rationale}`, confidence, doubts };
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
