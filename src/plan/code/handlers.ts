import type { Project } from "./project.js";
import type { Route } from "./route-table.js";

/** A function of the application, by its first executable line. */
export interface CodePlace {
  file: string;
  line: number;
  name: string;
}

const SAVES = ["form_valid", "get_serializer_class"];
const FINDS = ["get_object", "get_queryset"];
/** The methods that a generic view calls for an action or a verb. They serve as the handler if it has none of its own. */
const HOOKS: Readonly<Record<string, readonly string[]>> = {
  list: ["get_queryset", "filter_queryset", "get_serializer_class"],
  retrieve: [...FINDS, "get_serializer_class"],
  get: ["list", "retrieve", ...FINDS, "get_context_data"],
  create: ["perform_create", ...SAVES],
  post: ["create", "perform_create", ...SAVES, ...FINDS],
  update: ["perform_update", ...FINDS],
  put: ["update", "perform_update", ...FINDS],
  partial_update: ["update", "perform_update", ...FINDS],
  patch: ["partial_update", "update", "perform_update", ...FINDS],
  destroy: ["perform_destroy", ...FINDS],
  delete: ["destroy", "perform_destroy", ...FINDS],
};
/** The methods that run for every request. */
const DISPATCHERS = ["dispatch_request", "dispatch", "prepare", "initial"];

/**
 * The code that a route runs for an HTTP method. Undefined for a library's view. `isGuess` is set where a class has no
 * method that is known to run for it.
 */
export function handlerOf(
  project: Project,
  route: Route,
  method: string | undefined,
): (CodePlace & { isGuess?: boolean }) | undefined {
  const { handler, site, actions } = route;
  if (handler.kind === "lambda") return { file: site.file, line: handler.line, name: "<lambda>" };
  const found = project.definitionBehind(handler, site);
  if (found === undefined) return undefined;
  const { file, definition } = found;
  if (definition.kind === "function") return { file, line: definition.bodyLine, name: definition.name };
  const verbs = method === undefined ? ["GET", "POST"] : method === "HEAD" ? ["HEAD", "GET"] : [method];
  const own = verbs.map((verb) => actions?.[verb] ?? verb.toLowerCase());
  const hooks = own.flatMap((name) => (Object.hasOwn(HOOKS, name) && HOOKS[name]) || []);
  for (const name of [...own, ...own.map((verb) => `on_${verb}`), ...hooks, ...DISPATCHERS]) {
    const member = project.member(found, name);
    if (member?.kind === "definition")
      return { file: member.file, line: member.definition.bodyLine, name: member.definition.name };
  }
  const first = project
    .module(file)
    .definitions.find(({ scope, kind }) => scope === definition.name && kind === "function");
  return { file, line: first?.bodyLine ?? definition.line, name: first?.name ?? definition.name, isGuess: true };
}
