import querystring from "node:querystring";
import { statusIn } from "./status.js";

export interface LoggedRequest {
  method?: string | undefined;
  /** Includes the query string. */
  path: string;
  status?: number | undefined;
}

export type RequestTest = (request: LoggedRequest) => boolean;

const METHOD = /\b(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\b/;
const METHOD_AND_PATH = /\b(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)["']? +["']?(https?:\/\/[^\s/"']+)?(\/[^\s"']*)/;
/** A path that is a field of its own, wherever the method is. */
const PATH_FIELD = /(?<=^|[\s|;,"'[(]|(?:path|ur[il])[=:]|[A-Z]{3}:)\/(?!\/)(?:[^\s"'|;,\])]|[,;](?=[^\s,;]*=))*/i;
/** The error messages of Flask, Django and older gunicorn, which name a path with no method before it. */
const FAILED_PATH = /(?:Exception on|Internal Server Error:|Error handling request) (\/\S*)(?: \[([A-Z]+)\])?/;

/** The request that a line is about: an access line of any server, or a message that names one. */
export function requestInLine(line: string): LoggedRequest | undefined {
  const text = line.slice(0, 4000);
  const method = METHOD.exec(text);
  const match = method && METHOD_AND_PATH.exec(text);
  if (!match?.[3]) {
    const failed = FAILED_PATH.exec(text);
    if (failed?.[1]) return { method: failed[2], path: failed[1].replace(/,$/, "") };
    return method ? fromSeparateFields(text, method[0]) : undefined;
  }
  const before = text.slice(0, match.index);
  // urllib3 and httpx log the requests that the service makes in the format of an access line, with the other's address.
  if (/https?:\/\/\S+ "$/.test(before) || (match[2] && !/access/i.test(before))) return undefined;
  const status = statusIn(before, text.slice(match.index + match[0].length));
  return { method: match[1], path: match[3].replace(/[:,;]$/, ""), status };
}

/** Only with a status is such a line taken for a request, as prose can hold a method's name and a file's path. */
function fromSeparateFields(text: string, method: string): LoggedRequest | undefined {
  const path = PATH_FIELD.exec(text);
  if (!path || path[0].endsWith(".py") || text.includes(`${method} http`)) return undefined;
  const [before, after] = [text.slice(0, path.index), text.slice(path.index + path[0].length)];
  const status = statusIn(before, after);
  return status === undefined ? undefined : { method, path: path[0], status };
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
