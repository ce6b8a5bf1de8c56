import { type CallExpression, lastName } from "../../../syntax/expressions.js";
import type { CodeSite } from "../project.js";
import type { Framework, Router, RouteTable } from "../route-table.js";
import { VERB } from "./decorators.js";

export const aiohttp: Framework = {
  call(call, site, table) {
    const { callee } = call;
    if (callee.kind !== "attribute" || !callee.name.startsWith("add_")) return;
    const owner = callee.of.kind === "attribute" && callee.of.name === "router" ? callee.of.of : callee.of;
    const what = callee.name.slice("add_".length);
    const [first, second] = call.args;
    if (what === "routes") table.addItems(first, site, table.routerOf(owner, site));
    else if (what !== "subapp") addRoute(what, call, site, table, () => table.routerOf(owner, site));
    else
      table.mount(table.routerOf(second, site), {
        parent: table.routerOf(owner, site),
        pattern: table.patternOf(first, site),
      });
  },

  item(call, site, table, router) {
    addRoute(lastName(call), call, site, table, () => router);
  },
};

/** `get(path, handler)`, `view(path, handler)` or `route(method, path, handler)`. */
function addRoute(verb: string, call: CallExpression, site: CodeSite, table: RouteTable, router: () => Router): void {
  const [method, path, handler] = verb === "route" ? call.args : [undefined, ...call.args];
  if (!(VERB.test(verb) || verb === "view" || verb === "route") || !path || !handler) return;
  if (!table.project.text(path, site).startsWith("/")) return;
  const name = (method ? table.project.text(method, site) : verb).toUpperCase();
  const methods = name === "*" || name === "VIEW" ? undefined : [name];
  table.routes.push({
    router: router(),
    pattern: table.patternOf(path, site),
    methods,
    handler,
    site,
    order: call.line,
  });
}
