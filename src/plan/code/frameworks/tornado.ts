import { argument, type Expression, lastName } from "../../../syntax/expressions.js";
import type { CodeSite } from "../project.js";
import type { Framework, Router, RouteTable } from "../route-table.js";
import { regexPattern } from "../url-patterns.js";

/** Tornado. Its rules are passed around as plain lists, so they are recognised wherever they are written. */
export const tornado: Framework = {
  sign: { word: "tornado", pattern: /Application\b|add_handlers|URLSpec/ },

  statement(value, site, table) {
    addRules(value, site, table, { kind: "variable", file: site.file, name: "<tornado>" });
  },
};

function addRules(value: Expression, site: CodeSite, table: RouteTable, router: Router): void {
  const inner =
    value.kind === "call"
      ? [...value.args, ...value.keywords.values()]
      : value.kind === "list" || value.kind === "sum"
        ? value.items
        : [];
  const isSpec = value.kind === "call" && /^(?:url|URLSpec|Rule)$/.test(lastName(value));
  const [matcher, handler] = isSpec
    ? [argument(value, 0, "pattern", "matcher"), argument(value, 1, "handler", "target")]
    : value.kind === "list"
      ? value.items
      : [];
  const path = matcher?.kind === "call" && lastName(matcher) === "PathMatches" ? matcher.args[0] : matcher;
  if (path && handler && isRule(path, handler, site, table)) {
    const pattern = regexPattern(table.project.text(path, site), false);
    table.routes.push({ router, pattern, handler, site, order: table.routes.length });
  } else {
    for (const each of inner) addRules(each, site, table, router);
  }
}

function isRule(path: Expression, handler: Expression, site: CodeSite, { project }: RouteTable): boolean {
  if (path.kind === "list" || !/^(?:name|attribute)$/.test(handler.kind) || !/^_?[A-Z]/.test(lastName(handler)))
    return false;
  if (!/\/|^\^?\(?\.[*+]/.test(project.text(path, site))) return false;
  const found = project.resolve(handler, site);
  if (found?.kind !== "definition") return false;
  return project
    .ancestryOf(found)
    .some(({ definition }) => definition.bases.some((base) => /Handler$/.test(lastName(base))));
}
