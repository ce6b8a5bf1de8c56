import { isTest } from "./folders.js";
import type { Project } from "./project.js";
import type { Framework } from "./route-table.js";

/** A cheap test that rules out most files before the slower patterns are tried. */
const MAY_ROUTE = /oute[rs_(]|ount\(|tterns|\.add_|web\.[a-z]|path\(|\burl\(|blueprint|Starlette/;
const MOUNTS_ROUTERS =
  /include_router|register_blueprint|\b[Mm]ount\(|add_(?:subapp|router|routes|resource|namespace)\(|\bStarlette\(|^urlpatterns *\+?= *\w|router\.urls|Nested\w*Router\(/m;
/** It starts at the bracket, which is much quicker to search for than the names before it. */
const ROUTE_DECLARATION =
  /\((?<=(@[\w.]*\b(?:get|post|put|patch|delete|head|options|route|api_route|view|websocket)|\b(?:add_(?:api_route|route|url_rule|get|post|put|patch|delete|view)|web\.[a-z]+|(?:API)?Route|re_path)|outer\w*\.register|(?<![\w.])(?:path|url))\()\s*(?:(?:path|rule|route|prefix) *= *)?(?:\w*["']([^"'\n]*))?/g;
const OWN_PREFIX = /APIRouter\([^()]*\bprefix *= *["']([^"'\n]*)/g;
const MAX_MENTIONING = 40;

/** Chooses the files that are worth parsing for a path, by a quick look at their text. Parsing is the cost. */
export class RouteFiles {
  /** The files not given out yet, each with the words that a path must have for any of its routes to fit. */
  private pending: Map<string, string[][]> | undefined;

  constructor(
    private readonly project: Project,
    private readonly frameworks: readonly Framework[],
  ) {}

  /** The files that may declare the path's route in a framework's own words. Each is given out once. */
  declaring(path: string): string[] {
    this.pending ??= this.scan();
    const files = [...this.pending].flatMap(([file, routes]) =>
      routes.some((words) => words.every((word) => path.includes(word))) ? [file] : [],
    );
    for (const file of files) this.pending.delete(file);
    return files;
  }

  /** The files that have the most of the path's words in their strings, wherever those are passed to. */
  mentioning(path: string): string[] {
    const words = wordsOf(path)
      .filter((word) => /^[A-Za-z][\w-]*$/.test(word))
      .slice(0, 12);
    if (words.length === 0) return [];
    const inString = new RegExp(String.raw`["'/^](${words.join("|")})["'/$?(\\]`, "g");
    const { search } = this.project;
    const found: { file: string; count: number }[] = [];
    for (const [file, text] of [...search.containing(words), ...search.elsewhere(words)]) {
      const hits = [...text.matchAll(inString)];
      // A word beside a slash is likelier to be a path's than a key's.
      const count = new Set(hits.map(([, word]) => word)).size + Number(hits.some(([hit]) => hit.includes("/")));
      if (count > 0 && !isTest(file)) found.push({ file, count });
    }
    return found
      .sort((a, b) => b.count - a.count)
      .slice(0, MAX_MENTIONING)
      .map(({ file }) => file);
  }

  private scan(): Map<string, string[][]> {
    const signs = this.frameworks.flatMap(({ sign }) => sign ?? []);
    const mayMatter = new RegExp([MAY_ROUTE.source, ...signs.map(({ word }) => word)].join("|"));
    const pending = new Map<string, string[][]>();
    for (const file of this.project.search.files()) {
      const text = isTest(file) ? "" : (this.project.texts.get(file) ?? "");
      if (!text.includes("@") && !mayMatter.test(text)) continue;
      const hasSign = signs.some(({ word, pattern }) => text.includes(word) && pattern.test(text));
      pending.set(file, hasSign ? [[]] : neededWords(text));
    }
    return pending;
  }
}

/**
 * For each route in a file, the words that a path needs to match it. A file that mounts routers matters to any path.
 */
function neededWords(text: string): string[][] {
  if (MOUNTS_ROUTERS.test(text)) return [[]];
  const routes = [...text.matchAll(ROUTE_DECLARATION)].map(([, callee = "", literal = ""]) =>
    /^(?:re_path|url|web\.route|add_route)/.test(callee)
      ? (/^\^([\w-]+)\//.exec(literal)?.slice(1) ?? [])
      : wordsOf(literal),
  );
  const prefixes = [...text.matchAll(OWN_PREFIX)];
  const hasOneRouter =
    prefixes.length === 1 && text.indexOf("Router(") === text.lastIndexOf("Router(") && !text.includes("FastAPI(");
  return hasOneRouter ? routes.map((words) => [...words, ...wordsOf(prefixes[0]?.[1] ?? "")]) : routes;
}

function wordsOf(template: string): string[] {
  return template.split("/").filter((segment) => /^[\w.-]+$/.test(segment));
}
