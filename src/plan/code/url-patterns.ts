import { UNKNOWN } from "./strings.js";

const CONVERTERS: Readonly<Record<string, string>> = {
  int: "\\d+",
  float: "[\\d.]+",
  uuid: "[\\da-fA-F-]+",
  slug: "[\\w-]+",
  path: ".*",
};
/** The pattern for a part of a path that is known only at run time. */
export const ANYTHING = ".*?";
export const SEGMENT = "[^/]+";
const UNLIKELY_PATH = "/zq/xj/wv/";

/** A regular expression for `/a/{id:int}` (Starlette, aiohttp) or `/a/<int:id>` (Flask, Django). */
export function templatePattern(template: string): string {
  return template.replace(
    /\{\w+(?::((?:[^{}]|\{[\d,]+\})*))?\}|<(?:(\w+)(?:\([^)]*\))?:)?\w+>|[^\w/-]/gu,
    (match, after, before) => {
      if (match === UNKNOWN) return ANYTHING;
      if ([...match].length === 1) return match.replace(/[.*+?^${}()|[\]\\]/, "\\$&");
      const converter = String(after ?? before);
      return (
        (Object.hasOwn(CONVERTERS, converter) && CONVERTERS[converter]) || (/^\.[*+]$/.test(converter) ? ".*" : SEGMENT)
      );
    },
  );
}

/** Converts a Python URL regex. A leaf, which routes to a view, also matches longer paths unless it ends in `$`. */
export function regexPattern(regex: string, isLeaf: boolean): string {
  const body = regex
    .replace(/^\^|(?:\$|\\Z)$/g, "")
    .replace(/^\//, "")
    .replace(/\(\?P<\w+>/g, "(?:")
    .replaceAll(UNKNOWN, ANYTHING);
  return `(?:${body})${isLeaf && !/(?:\$|\\Z)$/.test(regex) ? ".*" : ""}`;
}

/** How many letters and digits a pattern spells out, apart from those that it rules out or allows. */
export function literalLength(pattern: string): number {
  return pattern.replace(/\(\?!(?:[^()]|\([^()]*\))*\)|\[[^\]]*\]|\{[\d,]*\}|\\.|\W/g, "").length;
}

/** Whether a route's own pattern takes paths of any depth, whatever their words. */
export function isCatchAll(pattern: string): boolean {
  return !pattern.includes(ANYTHING) && matchesPath([pattern], UNLIKELY_PATH, false);
}

/** Frameworks differ in who supplies the slash between two parts, and at the end, so those are optional. */
export function matchesPath(parts: readonly string[], path: string, mayLackPrefix: boolean): boolean {
  const body = parts.map((part) => part.replace(/^\/+/, "")).filter(Boolean);
  const joined = body
    .map((part, index) => (index === body.length - 1 ? part.replace(/(?<!\^)\/$/, "") : part))
    .join("/?");
  try {
    return new RegExp(`${mayLackPrefix ? "/" : "^/"}${joined}/?$`).test(path);
  } catch {
    // Python has regular expressions that JavaScript lacks.
    return false;
  }
}
