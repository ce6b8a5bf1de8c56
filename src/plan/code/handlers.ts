import { lastName } from "../../syntax/expressions.js";
import type { CodeSite, Project, Referent } from "./project.js";
import type { Route } from "./route-table.js";

/** A function of the application, by its first executable line. */
export interface CodePlace {
  file: string;
  line: number;
  name: string;
}

/**
 * Methods that a generic view calls, in calling order. They serve as the handler if a subclass has no `get` or `post`.
 */
const READ_HOOKS = [
  "dispatch_request",
  "dispatch",
  "get_object",
  "get_queryset",
  "get_context_data",
  "list",
  "retrieve",
];
const WRITE_HOOKS = [
  "form_valid",
  "perform_create",
  "create",
  "perform_update",
  "update",
  "perform_destroy",
  "destroy",
];

/** The code that a route runs for an HTTP method. Undefined for a library's view. */
export function handlerOf(project: Project, route: Route, method: string | undefined): CodePlace | undefined {
  if (route.handler.kind === "lambda") return { file: route.site.file, line: route.handler.line, name: "<lambda>" };
  const found = unwrap(project, route.handler, route.site, 0);
  if (found === undefined) return undefined;
  const { file, definition } = found;
  if (definition.kind === "function") return { file, line: definition.bodyLine, name: definition.name };
  const verbs = method === undefined ? ["GET", "POST"] : method === "HEAD" ? ["HEAD", "GET"] : [method];
  const own = verbs.map((verb) => route.actions?.[verb] ?? verb.toLowerCase());
  const hooks = [...(verbs.includes("GET") ? [] : WRITE_HOOKS), ...READ_HOOKS];
  for (const name of [
    ...own,
    ...hooks.filter((hook) => !route.actions || !/^(?:list|retrieve|create|destroy)$/.test(hook)),
  ]) {
    const member = project.member(found, name);
    if (member?.kind === "definition")
      return { file: member.file, line: member.definition.bodyLine, name: member.definition.name };
  }
  const first = project
    .module(file)
    .definitions.find(({ scope, kind }) => scope === definition.name && kind === "function");
  return { file, line: first?.bodyLine ?? definition.line, name: first?.name ?? definition.name };
}

/** Sees through `View.as_view()`, `login_required(view)` and variables that hold either, to the view's definition. */
function unwrap(
  project: Project,
  handler: Route["handler"] | undefined,
  site: CodeSite,
  hops: number,
): Extract<Referent, { kind: "definition" }> | undefined {
  if (handler === undefined || handler.kind === "module" || hops > 8) return undefined;
  if (handler.kind === "definition") return handler;
  if (handler.kind === "variable") {
    const assigned = project.assigned(handler);
    return assigned && unwrap(project, assigned.value, assigned.site, hops + 1);
  }
  if (handler.kind !== "call") return unwrap(project, project.resolve(handler, site), site, hops + 1);
  if (lastName(handler) === "as_view" && handler.callee.kind === "attribute")
    return unwrap(project, handler.callee.of, site, hops + 1);
  return (
    unwrap(project, handler.args[0], site, hops + 1) ?? unwrap(project, project.resolve(handler, site), site, hops + 1)
  );
}
