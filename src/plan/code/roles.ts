import { lastName } from "../../syntax/expressions.js";
import { lastPart } from "../../syntax/names.js";
import { isInjected } from "./dependencies.js";
import { ROUTE_DECORATOR } from "./frameworks/decorators.js";
import type { Project } from "./project.js";
import { TASK_DECORATOR } from "./tasks.js";

export type FunctionRole = "route" | "dependency" | "middleware" | "startup" | "worker" | "service";

const BY_DECORATOR: readonly [RegExp, FunctionRole][] = [
  [ROUTE_DECORATOR, "route"],
  [/^(?:api_view|action)$/, "route"],
  [TASK_DECORATOR, "worker"],
  [/^(?:middleware|(?:before|after|teardown)_(?:app_)?request)$/, "middleware"],
  [/^(?:on_event|before_serving|before_first_request)$/, "startup"],
];

/** What part a function plays in the service. `name` is undefined for a module's own code. */
export function roleOf(project: Project, file: string, name: string | undefined): FunctionRole {
  const { bindings } = project.module(file);
  const definition = name === undefined ? undefined : bindings.get(name);
  if (definition?.kind !== "function") return name === undefined ? "startup" : "service";
  const decorated = BY_DECORATOR.find(([pattern]) =>
    definition.decorators.some((decorator) => pattern.test(lastName(decorator))),
  );
  if (decorated) return decorated[1];
  const own = lastPart(definition.name);
  const outer = bindings.get(definition.scope);
  const enclosingNames =
    outer?.kind === "class" || outer?.kind === "function" ? [outer.name, ...outer.bases.map(lastName)].join(" ") : "";
  if (/middleware/i.test(enclosingNames)) return "middleware";
  if (
    /View|Handler\b|Resource\b|Endpoint\b/.test(enclosingNames) &&
    /^(?:get|post|put|patch|delete|list|retrieve|create|update|destroy)$/.test(own)
  )
    return "route";
  if (/Task\b/.test(enclosingNames) && own === "run") return "worker";
  if (
    /^(?:lifespan|create_app|make_app|on_startup)$/.test(own) ||
    (/AppConfig/.test(enclosingNames) && own === "ready")
  )
    return "startup";
  return isInjected(project, own) ? "dependency" : "service";
}
