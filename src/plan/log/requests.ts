import querystring from "node:querystring";

export interface LoggedRequest {
  method?: string | undefined;
  /** Includes the query string. */
  path: string;
  status?: number | undefined;
}

const METHOD_AND_PATH = /\b(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)["']? +["']?(\/[^\s"']*)/;
const STATUS_AFTER =
  /^["']?(?: (?:HTTP\/)?[\d.]{1,3}"?)?[ :,|-]+(?:(?:[-=]>|→|returned|responded|completed|failed|with) )*[[(]?([1-5]\d\d)(?![\w.]| ?(?:ms|bytes))/;
const STATUS_NAMED = /\(HTTP\/[\d.]+ ([1-5]\d\d)\)|\bstatus(?:[_ ]?code)?[=: ]+([1-5]\d\d)\b/i;
const STATUS_BEFORE = /(?:^|[ [|])([1-5]\d\d)[\] |]+$/;
/** The error messages of Flask, Django and older gunicorn, which name a path with no method before it. */
const FAILED_PATH = /(?:Exception on|Internal Server Error:|Error handling request) (\/\S*)(?: \[([A-Z]+)\])?/;

/** The request that a line is about: an access line of any server, or a message that names one. */
export function parseRequest(line: string): LoggedRequest | undefined {
  const text = line.slice(0, 4000);
  const match = METHOD_AND_PATH.exec(text);
  if (!match?.[2]) {
    const failed = FAILED_PATH.exec(text);
    return failed?.[1] ? { method: failed[2], path: failed[1] } : undefined;
  }
  const before = text.slice(0, match.index);
  // urllib3 logs the requests that the service makes in the format of an access line.
  if (/https?:\/\/\S+ "$/.test(before)) return undefined;
  const after = text.slice(match.index + match[0].length);
  const found = STATUS_AFTER.exec(after) ?? STATUS_NAMED.exec(after) ?? STATUS_BEFORE.exec(before);
  const status = found ? Number(found[1] ?? found[2]) : undefined;
  return { method: match[1], path: match[2].replace(/[:,;]$/, ""), status };
}

export function isHealthCheck({ path }: LoggedRequest, line = ""): boolean {
  return (
    /\/[_-]*(?:health(?:z|y|[-_]?check)?|ready|readyz|readiness|livez|liveness|alive|ping|heartbeat)_*(?:\/(?:live|ready|startup))?\/?$|^\/(?:live|metrics|up)\/?$/.test(
      withoutQuery(path),
    ) || /kube-probe|HealthChecker|GoogleHC/.test(line)
  );
}

export function withoutQuery(path: string): string {
  const at = path.indexOf("?");
  return at < 0 ? path : path.slice(0, at);
}

/** A key such as `GET /orders/*`, shared by requests that differ only in ids or in the query. */
export function shapeOf({ method, path }: LoggedRequest): string {
  return `${method} ${withoutQuery(path).replace(/\/(?:\d+|[\da-f-]{16,})(?=\/|$)/g, "/*")}`;
}

/** Whether two lines can be about one request. Either may lack the method or the query, or have decoded the path. */
export function isSameRequest(a: LoggedRequest, b: LoggedRequest): boolean {
  const plain = ({ path }: LoggedRequest) =>
    path.includes("%") ? querystring.unescape(withoutQuery(path)) : withoutQuery(path);
  return plain(a) === plain(b) && (!a.method || !b.method || a.method === b.method);
}
