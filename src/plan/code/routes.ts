import querystring from "node:querystring";
import { type LoggedRequest, withoutQuery } from "../log/requests.js";
import { aiohttp } from "./frameworks/aiohttp.js";
import { decorators } from "./frameworks/decorators.js";
import { django } from "./frameworks/django.js";
import { flask } from "./frameworks/flask.js";
import { litestar } from "./frameworks/litestar.js";
import { lookalikes } from "./frameworks/lookalikes.js";
import { restFramework } from "./frameworks/rest-framework.js";
import { starlette } from "./frameworks/starlette.js";
import { tornado } from "./frameworks/tornado.js";
import { type CodePlace, handlerOf } from "./handlers.js";
import { Inliner } from "./inlining.js";
import type { Project } from "./project.js";
import { RouteFiles } from "./route-files.js";
import { keyOf, type Route, RouteTable } from "./route-table.js";
import { ANYTHING, isCatchAll, literalLength, matchesPath, SEGMENT } from "./url-patterns.js";

const FRAMEWORKS = [decorators, starlette, flask, django, restFramework, aiohttp, tornado, litestar];

/** Why a route may not be the path's, the weakest reason first, each with the words for the user. */
export const ROUTE_DOUBTS = {
  inherited: "Its class has no method of its own for this request.",
  prefix: "Part of the URL's prefix is not in the source.",
  lookalike: "It is declared through a call that could not be followed to a framework.",
  example: "It is among the checkout's examples, docs or tests.",
  catchAll: "Only this catch-all route fits the URL.",
};
type RouteDoubt = keyof typeof ROUTE_DOUBTS;

export interface RouteMatch extends CodePlace {
  doubt?: RouteDoubt | undefined;
}

interface Fit {
  route: Route;
  doubt: RouteDoubt | undefined;
  /** How many characters of the path the pattern spells out. */
  literal: number;
  /** Grows with the pattern's wildcards. One that crosses slashes counts twice. */
  looseness: number;
  isInService: boolean;
}

/** Finds the code behind a URL by reading the source, never by importing it. */
export class RouteIndex {
  private readonly table: RouteTable;
  private readonly guesses: RouteTable;
  private readonly files: RouteFiles;
  private readonly inliner: Inliner;

  constructor(private readonly project: Project) {
    this.table = new RouteTable(project, FRAMEWORKS);
    this.guesses = new RouteTable(project, [lookalikes]);
    this.files = new RouteFiles(project, FRAMEWORKS);
    this.inliner = new Inliner(this.table, project);
  }

  /** In a monorepo, routes in files that pass `isInService` are preferred. */
  find(
    { method, path: target }: LoggedRequest,
    isInService: (file: string) => boolean = () => false,
  ): RouteMatch | undefined {
    const path = querystring.unescape(withoutQuery(target)).slice(0, 500);
    const fitsIn = (table: RouteTable) => this.fitsIn(table, method, path, isInService);
    for (const file of this.files.declaring(path)) this.table.read(file);
    const declared = this.best(fitsIn(this.table), method);
    if (declared?.isSettled) return declared.match;

    // The application may add the route through code of its own, which takes longer to follow.
    for (const file of this.files.mentioning(path)) {
      for (const reader of [this.table, this.inliner, this.guesses]) reader.read(file);
    }
    const fits = fitsIn(this.table);
    return this.best([...fits, ...fitsIn(this.guesses)], method)?.match;
  }

  private fitsIn(
    table: RouteTable,
    method: string | undefined,
    path: string,
    isInService: (file: string) => boolean,
  ): Fit[] {
    return table.routes
      .filter(
        ({ methods }) =>
          !method || !methods || methods.includes(method) || (method === "HEAD" && methods.includes("GET")),
      )
      .flatMap((route) =>
        table.prefixesOf(route.router).map((prefix) => ({ route, parts: [...prefix, route.pattern] })),
      )
      .filter(({ parts }) => matchesPath(parts, path, true))
      .flatMap(({ route, parts }) => {
        const whole = parts.join("");
        const literal = literalLength(whole);
        const isWhole = matchesPath(parts, path, false);
        if (literal === 0 && (!isWhole || whole.includes(ANYTHING))) return [];
        const doubts: Record<RouteDoubt, boolean> = {
          catchAll: isCatchAll(route.pattern),
          example: this.project.isExample(route.site.file),
          lookalike: table === this.guesses,
          prefix: !isWhole,
          inherited: false,
        };
        if (doubts.catchAll && doubts.example) return [];
        // The cast is needed because Object.keys is typed as string[].
        const doubt = (Object.keys(doubts) as RouteDoubt[]).find((key) => doubts[key]);
        const looseness = whole.split(SEGMENT).length + 2 * whole.split(".*").length;
        return [{ route, doubt, literal, looseness, isInService: isInService(route.site.file) }];
      });
  }

  private best(
    fits: Fit[],
    method: string | undefined,
  ): { match: RouteMatch | undefined; isSettled: boolean } | undefined {
    const weakness = ({ doubt }: Fit) => (doubt ? Object.keys(ROUTE_DOUBTS).indexOf(doubt) : 0);
    fits.sort(
      (a, b) =>
        weakness(a) - weakness(b) ||
        Number(b.isInService) - Number(a.isInService) ||
        b.literal - a.literal ||
        a.looseness - b.looseness,
    );
    for (const best of fits) {
      const isRival = ({ route, doubt }: Fit) =>
        doubt === undefined && !route.bySpecificity && isSameList(route, best.route);
      const { route } = fits.filter(isRival).sort((a, b) => a.route.order - b.route.order)[0] ?? best;
      const handler = handlerOf(this.project, route, method);
      const isOpen = route.pattern.includes(ANYTHING);
      // Such a route is a helper's own line, with a parameter for its path and for its handler.
      if (handler === undefined && (isOpen || best.doubt === "lookalike")) continue;
      const doubt = best.doubt ?? (handler?.isGuess ? "inherited" : undefined);
      const match = handler && { file: handler.file, line: handler.line, name: handler.name, doubt };
      return { match, isSettled: match !== undefined && best.doubt === undefined && !isOpen };
    }
    return undefined;
  }
}

function isSameList(a: Route, b: Route): boolean {
  return keyOf(a.router) === keyOf(b.router) && a.site.file === b.site.file;
}
