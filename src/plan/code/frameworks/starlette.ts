import { argument, type CallExpression, lastName } from "../../../syntax/expressions.js";
import type { CodeSite } from "../project.js";
import type { Framework, Router, RouteTable } from "../route-table.js";

/** Starlette, and FastAPI on top of it. */
export const starlette: Framework = {
  call(call, site, table, target) {
    const name = lastName(call);
    if (name === "include_router") {
      const pattern = table.patternOf(call.keywords.get("prefix"), site);
      table.mount(table.routerOf(argument(call, 0, "router"), site), { parent: table.receiverOf(call, site), pattern });
    } else if (name === "mount") {
      addMount(call, site, table, table.receiverOf(call, site));
    } else if (name === "add_api_route" || (name === "add_route" && call.args.length < 3)) {
      addRoute(call, site, table, table.receiverOf(call, site));
    } else if (/^(?:Starlette|FastAPI|(?:API)?Router)$/.test(name)) {
      table.addItems(
        argument(call, name === "Router" ? 0 : -1, "routes"),
        site,
        target ?? table.routerOf(undefined, site),
      );
    }
  },

  item(call, site, table, router) {
    const name = lastName(call);
    if (/^(?:API|WebSocket)?Route$/.test(name)) addRoute(call, site, table, router);
    if (name === "Mount") addMount(call, site, table, router);
  },
};

function addRoute(call: CallExpression, site: CodeSite, table: RouteTable, router: Router): void {
  const handler = argument(call, 1, "endpoint", "route");
  if (handler === undefined) return;
  const referent = table.project.resolve(handler, site);
  const isClass = referent?.kind === "definition" && referent.definition.kind === "class";
  const methods = table.methodsOf(call, site) ?? (isClass ? undefined : ["GET"]);
  table.routes.push({
    router,
    pattern: table.patternOf(argument(call, 0, "path"), site),
    methods,
    handler,
    site,
    order: call.line,
  });
}

function addMount(call: CallExpression, site: CodeSite, table: RouteTable, parent: Router): void {
  const inner = table.routerOf(undefined, site);
  table.mount(inner, { parent, pattern: table.patternOf(argument(call, 0, "path"), site) });
  const app = argument(call, 1, "app", "routes");
  if (app?.kind !== "call") table.addItems(app, site, inner);
  else if (table.project.resolve(app, site)?.kind === "variable")
    table.mount(table.routerOf(app, site), { parent: inner, pattern: "" });
  // A router made on the spot, or a wrapper such as `WSGIMiddleware(flask_app)`.
  else table.addItems(argument(app, 0, "routes"), site, inner);
}
