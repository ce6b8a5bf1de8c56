import type { CallExpression } from "../../../syntax/expressions.js";
import type { CodeSite } from "../project.js";
import type { Framework, Route, RouteTable } from "../route-table.js";

const VERB = /^(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)$/;

/** Any call or decorator that puts a path beside a function or a class. It is asked only when no framework has an answer. */
export const lookalikes: Framework = {
  call(call, site, table) {
    // Which argument is the handler is left until a path fits, as finding that out may parse a file for each.
    for (const arg of [...call.args, ...call.keywords.values()])
      if (/^(?:name|attribute|call)$/.test(arg.kind)) addRoutes(call, arg, site, table);
  },

  decorator: addRoutes,
};

function pathsIn({ args, keywords }: CallExpression, site: CodeSite, { project }: RouteTable) {
  return [...args, ...keywords.values()].filter(
    (arg) => /^(?:text|sum)$/.test(arg.kind) && project.text(arg, site).startsWith("/"),
  );
}

function addRoutes(call: CallExpression, handler: Route["handler"], site: CodeSite, table: RouteTable): void {
  const words = [call.callee, ...call.args].map((each) =>
    (each.kind === "text" ? each.text : "name" in each ? each.name : "").toUpperCase(),
  );
  const named = words.filter((word) => VERB.test(word));
  const methods = table.methodsOf(call, site) ?? (named.length > 0 ? named : undefined);
  for (const path of pathsIn(call, site, table)) {
    const pattern = table.patternOf(path, site);
    table.routes.push({ router: table.routerOf(undefined, site), pattern, methods, handler, site, order: 0 });
  }
}
