import type { Definition } from "../../../syntax/declarations.js";
import { argument, type CallExpression, lastName } from "../../../syntax/expressions.js";
import type { CodeSite, Defined } from "../project.js";
import type { Framework, Route, Router, RouteTable } from "../route-table.js";
import { regexPattern, SEGMENT } from "../url-patterns.js";

const LIST_ACTIONS = { GET: "list", POST: "create" };
const DETAIL_ACTIONS = { GET: "retrieve", PUT: "update", PATCH: "partial_update", DELETE: "destroy" };
/** The pattern of an empty prefix. */
const EMPTY = regexPattern("", false);
const FORMAT_SUFFIX = String.raw`(?:\.\w+)?`;

/** Django REST framework's routers, and the nested ones of drf-nested-routers. */
export const restFramework: Framework = {
  call(call, site, table, target) {
    const name = lastName(call);
    const [first, second] = [
      argument(call, 0, "prefix", "parent_router"),
      argument(call, 1, "viewset", "parent_prefix"),
    ];
    if (first === undefined || second === undefined) return;
    if (name === "register" && table.project.isText(first, site)) {
      const viewSet = table.project.resolve(second, site);
      const base = patternOfPrefix(table.project.text(first, site));
      if (viewSet?.kind === "definition") addViewSet(base, viewSet, site, table, table.receiverOf(call, site));
    } else if (/^Nested\w*Router$/.test(name) && target) {
      const pattern = `${patternOfPrefix(table.project.text(second, site))}/${SEGMENT}/`;
      table.mount(target, { parent: table.routerOf(first, site), pattern });
    }
  },
};

/** A router takes regular expressions, or with `use_regex_path=False` Django's converters. */
function patternOfPrefix(prefix: string): string {
  return regexPattern(prefix.replace(/(?<!\?P)<(?:\w+:)?\w+>/g, SEGMENT), false);
}

function addViewSet(base: string, viewSet: Defined, site: CodeSite, table: RouteTable, router: Router): void {
  const { project } = table;
  const lookup = project.assigned(project.member(viewSet, "lookup_value_regex"));
  const id = lookup ? patternOfPrefix(project.text(lookup.value, lookup.site)) : SEGMENT;
  const add = (parts: string[], route: Pick<Route, "handler" | "methods" | "actions">) =>
    table.routes.push({
      router,
      site,
      order: 0,
      bySpecificity: true,
      pattern: parts.filter((part) => part !== EMPTY).join("/"),
      ...route,
    });

  const methods = project.methodsOf(viewSet);
  for (const method of methods) {
    const { file, definition } = method;
    const action = actionOf(definition);
    if (action === undefined) continue;
    const own = { file, scope: definition.scope };
    const name = definition.name.slice(definition.scope.length + 1);
    const given = action.keywords.get("url_path");
    const path = patternOfPrefix(given ? project.text(given, own) : name) + FORMAT_SUFFIX;
    const detail = argument(action, 1, "detail");
    const isDetail =
      detail?.kind === "boolean" ? detail.value : { detail_route: true, list_route: false }[lastName(action)];
    // A subclass may override the method, and `@name.mapping.delete` gives another method the same path.
    const overriding = project.member(viewSet, name);
    const handlers = [
      { handler: overriding ?? method, methods: table.methodsOf(action, own, 0) ?? ["GET"] },
      ...methods.flatMap((other) =>
        mappedVerbs(other.definition, name).map((verb) => ({ handler: other, methods: [verb] })),
      ),
    ];
    for (const handler of handlers) {
      if (isDetail !== true) add([base, path], handler);
      if (isDetail !== false) add([base, id, path], handler);
    }
  }
  add([base === EMPTY ? base : base + FORMAT_SUFFIX], { handler: viewSet, actions: LIST_ACTIONS });
  add([base, id], { handler: viewSet, actions: DETAIL_ACTIONS });
}

function actionOf({ decorators }: Definition): CallExpression | undefined {
  return decorators
    .filter((each) => each.kind === "call")
    .find((each) => /^(?:action|detail_route|list_route)$/.test(lastName(each)));
}

function mappedVerbs({ decorators }: Definition, action: string): string[] {
  return decorators.flatMap((each) => {
    const mapping = each.kind === "attribute" ? each.of : undefined;
    const isMapped = mapping?.kind === "attribute" && mapping.name === "mapping" && lastName(mapping.of) === action;
    return isMapped ? [lastName(each).toUpperCase()] : [];
  });
}
