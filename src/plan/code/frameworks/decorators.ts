import { argument, lastName } from "../../../syntax/expressions.js";
import type { Framework } from "../route-table.js";
import { UNKNOWN } from "../strings.js";
import { isLitestarCall } from "./litestar.js";

export const VERB = /^(?:get|post|put|patch|delete|head|options)$/;
export const ROUTE_DECORATOR = /^(?:get|post|put|patch|delete|head|options|route|api_route|view|websocket)$/;

/** `@app.get("/path")` and `@app.route("/path", methods=[...])`, which most frameworks share. */
export const decorators: Framework = {
  decorator(call, handler, site, table) {
    const verb = lastName(call);
    const path = argument(call, 0, "path", "rule");
    if (!ROUTE_DECORATOR.test(verb) || path === undefined || isLitestarCall(call, site, table.project)) return;
    // `@mock.patch("shop.cart")` is not a route.
    if (!/^(?:\/|$)/.test(table.project.text(path, site).replace(UNKNOWN, "/")) && verb === "patch") return;
    const router = table.receiverOf(call, site);
    const made = table.project.assigned(router)?.value;
    table.routes.push({
      router,
      pattern: table.patternOf(path, site),
      methods: VERB.test(verb)
        ? [verb.toUpperCase()]
        : (table.methodsOf(call, site) ?? (handler.definition.kind === "class" ? undefined : ["GET"])),
      handler,
      site,
      order: call.line,
      bySpecificity: made ? /Flask|Quart|Blueprint/.test(lastName(made)) : verb === "route",
    });
  },
};
