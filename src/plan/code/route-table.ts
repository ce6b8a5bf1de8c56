import type { Definition } from "../../syntax/declarations.js";
import { argument, type CallExpression, type Expression } from "../../syntax/expressions.js";
import type { CodeSite, Project, Referent } from "./project.js";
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
  line: number;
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
  /** Called for each statement that is a call. `target` is the variable that its result is assigned to. */
  call?(call: CallExpression, site: CodeSite, table: RouteTable, target: Router | undefined): void;
  decorator?(call: CallExpression, definition: Definition, site: CodeSite, table: RouteTable): void;
  /** Called for each call that is an item in a list of routes. */
  item?(call: CallExpression, site: CodeSite, table: RouteTable, router: Router): void;
}

/** The routes and mounts that some files declare. */
export class RouteTable {
  readonly routes: Route[] = [];
  private readonly mounts = new Map<string, Mount[]>();
  private inlineRouters = 0;

  constructor(
    readonly project: Project,
    private readonly frameworks: readonly Framework[],
  ) {}

  read(file: string): void {
    const { definitions, statements } = this.project.module(file);
    for (const definition of definitions) {
      for (const decorator of definition.decorators.filter((each) => each.kind === "call")) {
        for (const framework of this.frameworks)
          framework.decorator?.(decorator, definition, { file, scope: definition.scope }, this);
      }
    }
    for (const { scope, target, value } of statements) {
      const router: Router | undefined = target === undefined ? undefined : { kind: "variable", file, name: target };
      if (value.kind === "call")
        for (const framework of this.frameworks) framework.call?.(value, { file, scope }, this, router);
      if (router && (value.kind === "list" || target === "urlpatterns" || /routes|urls|patterns/i.test(router.name))) {
        this.addItems(value, { file, scope }, router);
      }
    }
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

  mountsOf(router: Router): readonly Mount[] {
    return this.mounts.get(keyOf(router)) ?? [];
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
  prefixOf(router: Router): string {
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
