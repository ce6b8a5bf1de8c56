import { argument, type Expression, lastName } from "../../../syntax/expressions.js";
import type { Framework } from "../route-table.js";
import { regexPattern } from "../url-patterns.js";

/** The optional prefix that `i18n_patterns` adds, such as `en-gb/`. */
const LANGUAGE = "(?:[a-z]{2}(?:-[A-Za-z]+)?/)?";

/** Django, with Django Ninja's routers. */
export const django: Framework = {
  call(call, site, table) {
    const name = lastName(call);
    const [first, second] = call.args;
    if (name === "add_router" && second) {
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
    if (/^(?:i18n_patterns|format_suffix_patterns)$/.test(name)) {
      const inner = table.routerOf(undefined, site);
      table.mount(inner, { parent: router, pattern: name === "i18n_patterns" ? LANGUAGE : "" });
      table.addItems({ kind: "list", items: call.args }, site, inner);
    }
    const [path, view] = [argument(call, 0, "route"), argument(call, 1, "view")];
    if (!/^(?:path|re_path|url)$/.test(name) || !path || !view) return;
    // Tornado has a `url` too, whose pattern must match the whole path.
    if (name === "url" && table.project.texts.get(site.file)?.includes("tornado")) return;
    const isInclude = lastName(view) === "include" || lastName(view) === "urls";
    const pattern =
      name === "path" ? table.patternOf(path, site) : regexPattern(table.project.text(path, site), !isInclude);
    if (!isInclude) {
      table.routes.push({ router, pattern, handler: view, actions: actionsOf(view), site, order: call.line });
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

/** The action for each HTTP method in `ViewSet.as_view({"get": "list"})`. */
function actionsOf(view: Expression): Record<string, string> | undefined {
  const actions = view.kind === "call" ? view.args[0] : undefined;
  if (actions?.kind !== "dict") return undefined;
  return Object.fromEntries(
    actions.entries.flatMap(([key, value]) =>
      key.kind === "text" && value.kind === "text" ? [[key.text.toUpperCase(), value.text]] : [],
    ),
  );
}
