import { argument, type CallExpression, type Expression, lastName } from "../../../syntax/expressions.js";
import type { CodeSite } from "../project.js";
import type { Framework, Router, RouteTable } from "../route-table.js";
import { regexPattern, SEGMENT } from "../url-patterns.js";

const LIST_ACTIONS = { GET: "list", POST: "create" };
const DETAIL_ACTIONS = { GET: "retrieve", PUT: "update", PATCH: "partial_update", DELETE: "destroy" };

/** Django, with Django REST framework's routers and Django Ninja's. */
export const django: Framework = {
  call(call, site, table) {
    const name = lastName(call);
    const [first, second] = call.args;
    if (name === "register" && first?.kind === "text" && second) {
      addViewSet(first.text, second, site, table, table.receiverOf(call, site));
    } else if (name === "add_router" && second) {
      table.mount(table.routerOf(second, site), {
        parent: table.receiverOf(call, site),
        pattern: table.patternOf(first, site),
      });
    } else if (
      (name === "append" || name === "extend") &&
      call.callee.kind === "attribute" &&
      /patterns|routes/.test(lastName(call.callee.of))
    ) {
      table.addItems(first, site, table.receiverOf(call, site));
    }
  },

  item(call, site, table, router) {
    const name = lastName(call);
    if (/^(?:i18n_patterns|format_suffix_patterns)$/.test(name))
      table.addItems({ kind: "list", items: call.args }, site, router);
    const [path, view] = [argument(call, 0, "route"), argument(call, 1, "view")];
    if (!/^(?:path|re_path|url)$/.test(name) || !path || !view) return;
    const isInclude = lastName(view) === "include" || lastName(view) === "urls";
    const pattern =
      name === "path" ? table.patternOf(path, site) : regexPattern(table.project.text(path, site), !isInclude);
    if (!isInclude) {
      table.routes.push({ router, pattern, handler: view, actions: actionsOf(view), site, line: call.line });
      return;
    }
    const inner = table.routerOf(undefined, site);
    table.mount(inner, { parent: router, pattern });
    const included = view.kind === "call" ? view.args[0] : view;
    // In `include((patterns, "app_name"))`, the patterns are the first of a pair.
    const isPair = included?.kind === "list" && included.items[1]?.kind === "text";
    const patterns = isPair ? included.items[0] : included;
    const file = patterns?.kind === "text" ? table.project.fileOf(patterns.text, site.file) : undefined;
    if (file !== undefined)
      table.mount({ kind: "variable", file, name: "urlpatterns" }, { parent: inner, pattern: "" });
    else table.addItems(patterns, site, inner);
  },
};

/** `ViewSet.as_view({"get": "list"})` */
function actionsOf(view: Expression): Record<string, string> | undefined {
  const actions = view.kind === "call" ? view.args[0] : undefined;
  if (actions?.kind !== "dict") return undefined;
  return Object.fromEntries(
    actions.entries.flatMap(([key, value]) =>
      key.kind === "text" && value.kind === "text" ? [[key.text.toUpperCase(), value.text]] : [],
    ),
  );
}

function addViewSet(prefix: string, viewSet: Expression, site: CodeSite, table: RouteTable, router: Router): void {
  const handler = table.project.resolve(viewSet, site);
  if (handler?.kind !== "definition") return;
  const base = regexPattern(prefix, false);
  const common = { router, site, line: 0, bySpecificity: true };
  const { file } = handler;
  for (const definition of table.project
    .module(file)
    .definitions.filter(({ scope }) => scope === handler.definition.name)) {
    const action = definition.decorators.find(
      (each): each is CallExpression => each.kind === "call" && lastName(each) === "action",
    );
    if (action === undefined) continue;
    const given = action.keywords.get("url_path");
    const name = regexPattern(
      given?.kind === "text" ? given.text : definition.name.slice(definition.scope.length + 1),
      false,
    );
    const methods = table.methodsOf(action, site) ?? ["GET"];
    table.routes.push({
      ...common,
      pattern: `${base}/(?:${SEGMENT}/)?${name}`,
      methods,
      handler: { kind: "definition", file, definition },
    });
  }
  table.routes.push(
    { ...common, pattern: base, handler, actions: LIST_ACTIONS },
    { ...common, pattern: `${base}/${SEGMENT}`, handler, actions: DETAIL_ACTIONS },
  );
}
