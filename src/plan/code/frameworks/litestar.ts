import { argument, type CallExpression, type Expression, lastName } from "../../../syntax/expressions.js";
import type { CodeSite, Defined, Project } from "../project.js";
import type { Framework, Router, RouteTable } from "../route-table.js";

const HANDLER = /^(?:get|post|put|patch|delete|head|route|websocket)$/;

/** Whether a call is of one of Litestar's own names, which other frameworks have too. */
export function isLitestarCall({ callee }: CallExpression, site: CodeSite, project: Project): boolean {
  if (!/litestar|starlite/.test(project.texts.get(site.file) ?? "")) return false;
  const found = project.resolve(callee, site);
  return found?.kind === "module" && /^(?:litestar|starlite)\b/.test(found.name);
}

/** Litestar. A handler or a controller counts as a router of its own, which routers and the app then mount. */
export const litestar: Framework = {
  sign: { word: "litestar", pattern: /\b(?:Litestar|Router)\(|\(\s*\w*Controller\b/ },

  definition(defined, table) {
    const { project } = table;
    const { file, definition } = defined;
    const isClass = definition.kind === "class";
    const isMethod = project.module(file).bindings.get(definition.scope)?.kind === "class";
    if (isClass ? !isController(defined, project) : isMethod) return;
    const prefix = isClass ? project.assigned(project.member(defined, "path")) : undefined;
    const base = prefix ? table.patternOf(prefix.value, prefix.site) : "";
    for (const handler of isClass ? project.methodsOf(defined) : [defined])
      addRoutes(handler, base, routerOf(defined), table);
  },

  call(call, site, table, target) {
    const name = lastName(call);
    if (name === "register" && call.args.length === 1 && /litestar/.test(table.project.texts.get(site.file) ?? ""))
      mount(call.args[0], site, table, table.receiverOf(call, site));
    else if (isGroup(call, site, table)) addGroup(call, site, table, target ?? table.routerOf(undefined, site));
  },
};

/** Following bases parses their files, so that is done only where there is a sign of Litestar. */
function isController(defined: Defined, project: Project): boolean {
  if (!/litestar|starlite|Controller/.test(project.texts.get(defined.file) ?? "")) return false;
  return project
    .ancestryOf(defined)
    .some(({ definition }) => definition.bases.some((base) => /Controller$/.test(lastName(base))));
}

function routerOf({ file, definition }: Defined): Router {
  return { kind: "variable", file, name: definition.name };
}

function addRoutes(handler: Defined, base: string, router: Router, table: RouteTable): void {
  const site = { file: handler.file, scope: handler.definition.scope };
  for (const call of handler.definition.decorators) {
    if (call.kind !== "call" || !HANDLER.test(lastName(call)) || !isLitestarCall(call, site, table.project)) continue;
    const [path, given] = [argument(call, 0, "path"), call.keywords.get("http_method")];
    const verbs = given
      ? itemsOf(given).map((each) => (each.kind === "text" ? each.text : lastName(each)))
      : [lastName(call)];
    const methods = verbs.map((verb) => (verb === "websocket" ? "GET" : verb.toUpperCase()));
    for (const each of path ? itemsOf(path) : [undefined]) {
      const pattern = `${base}/${table.patternOf(each, site)}`.replace(/(?<!\^)\/{2,}/g, "/");
      table.routes.push({ router, pattern, methods, handler, site, order: 0, bySpecificity: true });
    }
  }
}

function isGroup(call: CallExpression, site: CodeSite, { project }: RouteTable): boolean {
  return /^(?:Litestar|Starlite|Router)$/.test(lastName(call)) && isLitestarCall(call, site, project);
}

/** `Router(path, route_handlers=[…])` or `Litestar([…], path=…)`. */
function addGroup(call: CallExpression, site: CodeSite, table: RouteTable, router: Router): void {
  const isRouter = lastName(call) === "Router";
  table.setPrefix(router, table.patternOf(argument(call, isRouter ? 0 : -1, "path"), site));
  mount(argument(call, isRouter ? -1 : 0, "route_handlers"), site, table, router);
}

function mount(value: Expression | undefined, site: CodeSite, table: RouteTable, parent: Router, depth = 0): void {
  if (value === undefined || depth > 8) return;
  if (value.kind === "list" || value.kind === "sum") {
    for (const item of value.items) mount(item, site, table, parent, depth + 1);
    return;
  }
  const { project } = table;
  const found = project.resolve(value.kind === "call" ? value.callee : value, site);
  const assigned = project.assigned(found);
  if (value.kind === "call" && isGroup(value, site, table)) {
    const inner = table.routerOf(undefined, site);
    table.mount(inner, { parent, pattern: "" });
    addGroup(value, site, table, inner);
  } else if (value.kind === "call" && found?.kind === "definition") {
    mount(found.definition.returns, { file: found.file, scope: found.definition.name }, table, parent, depth + 1);
  } else if (assigned && assigned.value.kind !== "call") {
    mount(assigned.value, assigned.site, table, parent, depth + 1);
  } else if (found && found.kind !== "module") {
    table.mount(found.kind === "variable" ? found : routerOf(found), { parent, pattern: "" });
    table.read(found.file);
  }
}

function itemsOf(value: Expression): Expression[] {
  return value.kind === "list" ? value.items : [value];
}
