import { argument, lastName } from "../../../syntax/expressions.js";
import type { Framework } from "../route-table.js";

/** Flask and Quart, with the resources of Flask-RESTful and Flask-RESTX. */
export const flask: Framework = {
  call(call, site, table, target) {
    const name = lastName(call);
    const common = { site, order: call.line, bySpecificity: true };
    if (name === "register_blueprint") {
      const prefix = call.keywords.get("url_prefix");
      table.mount(table.routerOf(argument(call, 0, "blueprint"), site), {
        parent: table.receiverOf(call, site),
        pattern: table.patternOf(prefix, site),
        replacesPrefix: prefix !== undefined,
      });
    } else if (name === "add_url_rule") {
      const handler = argument(call, 2, "view_func");
      const found = table.project.resolve(handler, site);
      const isFunction = found?.kind === "definition" && found.definition.kind === "function";
      const methods = table.methodsOf(call, site) ?? (isFunction ? ["GET"] : undefined);
      const pattern = table.patternOf(argument(call, 0, "rule"), site);
      if (handler) table.routes.push({ router: table.receiverOf(call, site), pattern, methods, handler, ...common });
    } else if (name === "add_resource") {
      const [handler, ...paths] = call.args;
      const router = table.receiverOf(call, site);
      if (handler)
        table.routes.push(
          ...paths.map((path) => ({ router, pattern: table.patternOf(path, site), handler, ...common })),
        );
    } else if (name === "add_namespace") {
      const path = argument(call, 1, "path");
      const mount = {
        parent: table.receiverOf(call, site),
        pattern: table.patternOf(path, site),
        replacesPrefix: path !== undefined,
      };
      table.mount(table.routerOf(call.args[0], site), mount);
    } else if (name === "Namespace" && target) {
      table.setPrefix(target, table.patternOf(argument(call, 2, "path") ?? argument(call, 0, "name"), site));
    } else if (/Api$/.test(name) && target) {
      table.mount(target, { parent: table.routerOf(call.args[0], site), pattern: "" });
    }
  },
};
