import querystring from "node:querystring";
import { type LoggedRequest, withoutQuery } from "../log/requests.js";
import { aiohttp } from "./frameworks/aiohttp.js";
import { decorators } from "./frameworks/decorators.js";
import { django } from "./frameworks/django.js";
import { flask } from "./frameworks/flask.js";
import { starlette } from "./frameworks/starlette.js";
import { type CodePlace, handlerOf } from "./handlers.js";
import { isTest, type Project } from "./project.js";
import { keyOf, type Route, type Router, RouteTable } from "./route-table.js";
import { ANYTHING, matchesPath, SEGMENT } from "./url-patterns.js";

const FRAMEWORKS = [decorators, starlette, flask, django, aiohttp];

/** A cheap test that rules out most files before the slower patterns are tried. */
const MAY_ROUTE = /@|[Rr]oute|[Mm]ount|urlpatterns|add_|web\.|path\(|url\(|blueprint|Starlette/;
const MOUNTS_ROUTERS =
  /include_router|register_blueprint|\b[Mm]ount\(|add_(?:subapp|router|routes|resource)\(|\bStarlette\(|^urlpatterns *\+?= *\w|router\.urls/m;
const ROUTE_DECLARATION =
  /(?:@[\w.]*\b(?:get|post|put|patch|delete|head|options|route|api_route|view|websocket)|\b(?:add_(?:api_route|route|url_rule|get|post|put|patch|delete|view)|web\.[a-z]+|(?:API)?Route|re_path|router\.register)|(?<![\w.])(?:path|url))\(\s*(?:\w+ *= *)?(?:(\w*)["']([^"'\n]*))?/g;
const OWN_PREFIX = /APIRouter\([^()]*\bprefix *= *["']([^"'\n]*)/g;

export interface RouteMatch extends CodePlace {
  /** False if the path fits only with a prefix that the source does not show. */
  isExact: boolean;
}

/** Finds the code behind a URL by reading the source, never by importing it. */
export class RouteIndex {
  private readonly table: RouteTable;
  /** The files not read yet, each with the words that a path must have for any of its routes to fit. */
  private unread: Map<string, string[][]> | undefined;

  constructor(private readonly project: Project) {
    this.table = new RouteTable(project, FRAMEWORKS);
  }

  /** In a monorepo, routes in files that pass `isInService` are preferred. */
  find(
    { method, path: target }: LoggedRequest,
    isInService: (file: string) => boolean = () => false,
  ): RouteMatch | undefined {
    const path = querystring.unescape(withoutQuery(target)).slice(0, 500);
    this.readFilesFor(path);
    const fitting = this.table.routes
      .filter(
        ({ methods }) =>
          !method || !methods || methods.includes(method) || (method === "HEAD" && methods.includes("GET")),
      )
      .flatMap((route) => this.prefixesOf(route.router).map((prefix) => ({ route, parts: [...prefix, route.pattern] })))
      .filter(({ parts }) => matchesPath(parts, path, true))
      .map(({ route, parts }) => {
        const literal = parts.join("").replace(/\[[^\]]*\]|\\.|\W/g, "").length;
        const isExact = matchesPath(parts, path, false) && (literal > 0 || !parts.join("").includes(ANYTHING));
        const looseness = parts.join("").split(SEGMENT).length + 2 * parts.join("").split(".*").length;
        return { route, literal, looseness, isExact, rank: Number(isExact) * 2 + Number(isInService(route.site.file)) };
      })
      .filter(({ isExact, literal }) => isExact || literal > 0)
      .sort((a, b) => b.rank - a.rank || b.literal - a.literal || a.looseness - b.looseness);
    const [best] = fitting;
    if (best === undefined) return undefined;
    const isEarlier = ({ route, isExact }: typeof best) =>
      isExact && !route.bySpecificity && isSameList(route, best.route);
    const { route } = fitting.filter(isEarlier).sort((a, b) => a.route.line - b.route.line)[0] ?? best;
    const handler = handlerOf(this.project, route, method);
    return handler && { ...handler, isExact: best.isExact };
  }

  /** Parsing is the cost, so a quick look at each file's text rules out those that cannot matter to this path. */
  private readFilesFor(path: string): void {
    this.unread ??= new Map(
      [...this.project.texts].flatMap(([file, text]) => (isTest(file) ? [] : [[file, neededWords(text)] as const])),
    );
    for (const [file, routes] of this.unread) {
      if (!routes.some((words) => words.every((word) => path.includes(word)))) continue;
      this.unread.delete(file);
      this.table.read(file);
    }
  }

  /** The prefixes of every chain of mounts that leads from an app to the router. */
  private prefixesOf(router: Router, seen: readonly string[] = []): string[][] {
    const own = this.table.prefixOf(router);
    const path = [...seen, keyOf(router)];
    const mounts = this.table.mountsOf(router).filter(({ parent }) => !path.includes(keyOf(parent)));
    if (mounts.length === 0 || seen.length > 12) return [[own]];
    return mounts
      .slice(0, 8)
      .flatMap(({ parent, pattern, replacesPrefix }) =>
        this.prefixesOf(parent, path).map((above) => [...above, pattern, replacesPrefix ? "" : own]),
      )
      .slice(0, 32);
  }
}

function isSameList(a: Route, b: Route): boolean {
  return keyOf(a.router) === keyOf(b.router) && a.site.file === b.site.file;
}

/**
 * For each route in a file, the words that a path needs to match it. A file that mounts routers matters to any path.
 */
function neededWords(text: string): string[][] {
  if (!MAY_ROUTE.test(text)) return [];
  if (MOUNTS_ROUTERS.test(text)) return [[]];
  const routes = [...text.matchAll(ROUTE_DECLARATION)].map(([call, , literal = ""]) =>
    /^(?:re_path|url|web\.route|add_route)/.test(call)
      ? (/^\^([\w-]+)\//.exec(literal)?.slice(1) ?? [])
      : wordsOf(literal),
  );
  const prefixes = [...text.matchAll(OWN_PREFIX)];
  const hasOneRouter = prefixes.length === 1 && text.split(/(?:Router|FastAPI)\(/).length === 2;
  return hasOneRouter ? routes.map((words) => [...words, ...wordsOf(prefixes[0]?.[1] ?? "")]) : routes;
}

function wordsOf(template: string): string[] {
  return template.split("/").filter((segment) => /^[\w.-]+$/.test(segment));
}
