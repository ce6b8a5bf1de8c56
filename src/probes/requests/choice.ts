/** Reads the flags that choose requests. They are data: the agent only compares them. */
import type { RequestCondition, RequestFilter } from "../../agent/request-protocol.js";
import { PodbreakError } from "../../errors.js";

export const HEADER = /^([!#$%&'+.^`|~\w-]+):[ \t]*(.*?)[ \t]*$/;
const ROUTE = /^(?:([A-Za-z]+|\*)\s+)?([/*]\S*)$/;
const METHODS = /^(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/i;

/** A filter that takes any request, and that a probe can do without. */
export const ANY_REQUEST: RequestFilter = {
  only: [],
  status: null,
  slower_than: null,
  skips_health_checks: false,
  is_required: false,
};

/** Reads `POST /orders/*`, a path, a method, or `X-Debug: me`. */
export function parseCondition(given: string): RequestCondition {
  const text = given.trim();
  const [, name, value = ""] = HEADER.exec(text) ?? [];
  if (name) return { header: name.toLowerCase(), method: null, pieces: asBytes(value).split("*"), has_query: false };
  const [, method, pattern] = ROUTE.exec(METHODS.test(text) ? `${text} *` : text) ?? [];
  if (!pattern) {
    throw new PodbreakError("INVALID_ARGUMENT", `${JSON.stringify(given)} is neither a route nor a header.`, {
      hint: "Write it like 'POST /orders/*' or 'X-Debug: me'.",
    });
  }
  const [path = "", query] = pattern.split(/\?(.*)/);
  // A path parameter, such as `{id}` or `<int:id>`, matches anything.
  const plain = unescaped(path.replace(/\{[^/{}]+\}|<[^/<>]+>/g, "*")).replace(/\/+$/, "");
  return {
    header: null,
    method: method && method !== "*" ? method.toUpperCase() : null,
    pieces: (query === undefined ? plain : `${plain}?${query}`).split("*"),
    has_query: query !== undefined,
  };
}

/** Reads `422`, `5xx` or `40x`. */
export function parseStatus(given: string | number): NonNullable<RequestFilter["status"]> {
  const text = String(given).trim().toLowerCase();
  if (/^[1-5](\d\d|\dx|xx)$/.test(text))
    return { low: Number(text.replaceAll("x", "0")), high: Number(text.replaceAll("x", "9")) };
  throw new PodbreakError("INVALID_ARGUMENT", `${JSON.stringify(given)} is not a status.`, {
    hint: "Write it like 422 or 5xx.",
  });
}

/** One character for each byte, as HTTP and the agent have a header. */
export function asBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

/** Undoes percent escapes. Unlike `decodeURIComponent`, it leaves a malformed one as it is. */
function unescaped(path: string): string {
  return new URLSearchParams(`p=${path.replace(/[+&]/g, encodeURIComponent)}`).get("p") ?? path;
}
