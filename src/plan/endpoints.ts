import type { RouteMatch } from "./code/routes.js";
import {
  type Codebase,
  type Diagnosis,
  endpointOf,
  routeSuggestion,
  type Suggestion,
  serviceFileTest,
} from "./diagnosis.js";
import type { LogSummary } from "./log/log-reader.js";
import type { LoggedRequest, RequestTest } from "./log/requests.js";

/** The requests that the user asked about. */
export interface Endpoint {
  /** As the user wrote it. */
  text: string;
  matches: RequestTest;
  /** Made-up requests that match, to look the route up with when the log has none. */
  examples: LoggedRequest[];
}

const BUSY_ROUTES = 3;
const MAX_SHAPES = 20;

/** The handlers of the log's requests, the busiest first. */
function servedRoutes(
  { traffic }: LogSummary,
  code: Codebase,
): { handler: RouteMatch; count: number; example: string }[] {
  const routes = new Map<string, { handler: RouteMatch; count: number; example: string }>();
  for (const { request, count } of traffic.slice(0, MAX_SHAPES)) {
    const handler = code.routes.find(request, serviceFileTest("", code));
    if (handler === undefined) continue;
    const key = `${handler.file}:${handler.line}`;
    const known = routes.get(key) ?? { handler, count: 0, example: endpointOf(request) };
    routes.set(key, { ...known, count: known.count + count });
  }
  return [...routes.values()].sort((a, b) => b.count - a.count);
}

export function busiestRoutes(log: LogSummary, code: Codebase): Suggestion[] {
  return servedRoutes(log, code)
    .slice(0, BUSY_ROUTES)
    .map(({ handler, count, example }) =>
      routeSuggestion(handler, `A busy route: ${count} of the log's requests, such as ${example}.`, [], "low"),
    );
}

/** The endpoint's handlers: the one that its pattern names, and then those of the log's other requests that match it. */
export function handlersOf({ text, examples }: Endpoint, log: LogSummary, code: Codebase): Suggestion[] {
  const found = examples.flatMap((request) => code.routes.find(request, serviceFileTest("", code)) ?? []);
  const served = servedRoutes(log, code).map(({ handler, example }) =>
    routeSuggestion(handler, `Handles ${example}.`, [], "medium"),
  );
  const named = found.find(({ doubt }) => doubt === undefined) ?? (served.length === 0 ? found[0] : undefined);
  return [...(named ? [routeSuggestion(named, `Handles ${text}.`, [], "medium")] : []), ...served];
}

/** A traceback that the log ties to no request is the endpoint's if it passes through one of its handlers. */
export function isOfEndpoint(
  { request, suggestions }: Diagnosis,
  { matches }: Endpoint,
  handlers: readonly Suggestion[],
): boolean {
  if (request) return matches(request);
  return suggestions.some(({ file, name }) =>
    handlers.some((handler) => handler.file === file && handler.name === name),
  );
}
