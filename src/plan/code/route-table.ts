import { argument, type CallExpression, type Expression } from "../../syntax/expressions.js";
import type { CodeSite, Defined, Project, Referent } from "./project.js";
import { templatePattern } from "./url-patterns.js";

/** An app, a router, a blueprint or a list of URL patterns. */
export type Router = Extract<Referent, { kind: "variable" }>;

export interface Route {
  router: Router;
  /** A regular expression for its part of the path. */
  pattern: string;
  /** Undefined if it accepts every HTTP method. */
  methods?: readonly string[] | undefined;
  handler: Referent | Expression;
  /** The method of a handler class for each HTTP method, where the two have different names. */
  actions?: Readonly<Record<string, string>>;
  site: CodeSite;
  /** Orders the routes of one list, such as by their lines. */
  order: number;
  /** Flask takes the most specific rule. The others take the first that fits. */
  bySpecificity?: boolean;
}

export interface Mount {
  parent: Router;
  pattern: string;
  /** Flask's prefix at registration replaces the blueprint's own. */
  replacesPrefix?: boolean;
}

/** How one framework declares routes. */
export interface Framework {
  /** A file with this word in it, and this pattern, may declare routes for any path. */
  sign?: { word: string; pattern: RegExp };
  /** Called for each function and class. */
  definition?(defined: Defined, table: RouteTable): void;
  /** Called for each statement's value. */
  statement?(value: Expression, site: CodeSite, table: RouteTable): void;
  /** Called for each statement that is a call. `target` is the variable that its result is assigned to. */
  call?(call: CallExpression, site: CodeSite, table: RouteTable, target: Router | undefined): void;
  decorator?(call: CallExpression, handler: Defined, site: CodeSite, table: RouteTable): void;
  /** Called for each call that is an item in a list of routes. */
  item?(call: CallExpression, site: CodeSite, table: RouteTable, router: Router): void;
}

/** The routes and mounts that some files declare. */
export class RouteTable {
  readonly routes: Route[] = [];
  private readonly mounts = new Map<string, Mount[]>();
  private readonly prefixes = new Map<string, string>();
  private readonly done = new Set<string>();
  private inlineRouters = 0;

  constructor(
    readonly project: Project,
    private readonly frameworks: readonly Framework[],
  ) {}

  read(file: string): void {
    if (this.done.has(file)) return;
    this.done.add(file);
    const { definitions, statements } = this.project.module(file);
    for (const definition of definitions) {
      const defined: Defined = { kind: "definition", file, definition };
      for (const framework of this.frameworks) framework.definition?.(defined, this);
      for (const decorator of definition.decorators)
        if (decorator.kind === "call") this.readDecorator(decorator, defined, { file, scope: definition.scope });
    }
    for (const { scope, target, value } of statements)
      this.readStatement(
        value,
        { file, scope },
        target === undefined ? undefined : { kind: "variable", file, name: target },
      );
  }

  readDecorator(decorator: CallExpression, handler: Defined, site: CodeSite): void {
    for (const framework of this.frameworks) framework.decorator?.(decorator, handler, site, this);
  }

  /** `target` is the variable that the value is assigned to. `isList` says that it is known to hold routes. */
  readStatement(value: Expression, site: CodeSite, target: Router | undefined, isList = false): void {
    for (const framework of this.frameworks) {
      framework.statement?.(value, site, this);
      if (value.kind === "call") framework.call?.(value, site, this, target);
    }
    if (target && (isList || value.kind === "list" || /routes|urls|patterns/i.test(target.name)))
      this.addItems(value, site, target);
  }

  /** Adds a list of routes, which may be a sum of lists or name other lists. */
  addItems(items: Expression | undefined, site: CodeSite, router: Router): void {
    if (items?.kind === "list" || items?.kind === "sum") {
      for (const item of items.items) this.addItems(item, site, router);
    } else if (items?.kind === "call") {
      for (const framework of this.frameworks) framework.item?.(items, site, this, router);
    } else if (items?.kind === "name" || items?.kind === "attribute") {
      // Django REST framework's routers give their routes as `router.urls`.
      const isRouterUrls =
        items.kind === "attribute" &&
        items.name === "urls" &&
        this.project.resolve(items.of, site)?.kind === "variable";
      this.mount(this.routerOf(isRouterUrls ? items.of : items, site), { parent: router, pattern: "" });
    }
  }

  mount(child: Router, mount: Mount): void {
    const known = this.mounts.get(keyOf(child));
    if (known) known.push(mount);
    else this.mounts.set(keyOf(child), [mount]);
  }

  /** The prefixes of every chain of mounts that leads from an app to the router. */
  prefixesOf(router: Router, seen: readonly string[] = []): string[][] {
    const own = this.prefixOf(router);
    const path = [...seen, keyOf(router)];
    const mounts = (this.mounts.get(keyOf(router)) ?? []).filter(({ parent }) => !path.includes(keyOf(parent)));
    if (mounts.length === 0 || seen.length > 12) return [[own]];
    return mounts
      .slice(-8)
      .flatMap(({ parent, pattern, replacesPrefix }) =>
        this.prefixesOf(parent, path).map((above) => [...above, pattern, replacesPrefix ? "" : own]),
      )
      .slice(0, 32);
  }

  /** For a router whose own prefix is not its `prefix` or `url_prefix` argument. */
  setPrefix(router: Router, pattern: string): void {
    this.prefixes.set(keyOf(router), pattern);
  }

  /** A module stands for its `urlpatterns`. What cannot be followed, such as a parameter, is a router of its own. */
  routerOf(expression: Expression | undefined, site: CodeSite): Router {
    const referent = this.project.resolve(expression, site);
    if (referent?.kind === "variable") return referent;
    const file = referent?.kind === "module" ? this.project.fileOf(referent.name, referent.file) : undefined;
    if (file !== undefined) return { kind: "variable", file, name: "urlpatterns" };
    return {
      kind: "variable",
      file: site.file,
      name: `<${expression?.kind === "name" ? expression.name : ++this.inlineRouters}>`,
    };
  }

  /** The router that a method is called on. */
  receiverOf({ callee }: CallExpression, site: CodeSite): Router {
    return this.routerOf(callee.kind === "attribute" ? callee.of : undefined, site);
  }

  /** The pattern of a path template. A missing one is empty. */
  patternOf(path: Expression | undefined, site: CodeSite): string {
    return path ? templatePattern(this.project.text(path, site)) : "";
  }

  /** The prefix that a router was made with. */
  private prefixOf(router: Router): string {
    const known = this.prefixes.get(keyOf(router));
    if (known !== undefined) return known;
    const made = this.project.assigned(router);
    return made?.value.kind === "call"
      ? this.patternOf(argument(made.value, -1, "prefix", "url_prefix"), made.site)
      : "";
  }

  methodsOf(call: CallExpression, site: CodeSite, position = -1): string[] | undefined {
    const given = argument(call, position, "methods");
    const methods = this.project.assigned(this.project.resolve(given, site))?.value ?? given;
    return methods?.kind === "list"
      ? methods.items.map((item) => this.project.text(item, site).toUpperCase())
      : undefined;
  }
}

export function keyOf({ file, name }: Router): string {
  return `${file}#${name}`;
}
