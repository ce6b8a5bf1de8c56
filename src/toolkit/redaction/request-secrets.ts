import type { HttpRequest } from "../../probes/requests/sending.js";
import { holdsSecret, isSecretName } from "./names.js";

const JSON_STRING = String.raw`"((?:[^"\\]|\\.)*)"`;
/** These also find the fields of a body that was cut short. */
const JSON_FIELD = new RegExp(`${JSON_STRING}\\s*:\\s*${JSON_STRING}`, "g");
const MULTIPART_FIELD = /form-data; ?name="([^"\r\n]{1,100})"\r\n(?:[^\r\n]+\r\n)*\r\n([^\r]{1,4000})\r\n--/g;

/** The secrets that a request carries, in each form in which an application may then hold them. */
export function secretsOfRequest({ path, headers, body = Buffer.alloc(0) }: HttpRequest): string[] {
  const text = body.toString();
  const fields = [
    ...new URLSearchParams(path.replace(/^[^?]*/, "")),
    ...(/^[\w%.[\]-]+=/.test(text) ? new URLSearchParams(text) : []),
    ...[...text.matchAll(MULTIPART_FIELD)].map(([, name = "", value = ""]) => [name, value]),
    ...(/^\s*[{[]/.test(text) ? jsonFields(text) : []),
  ];
  return [
    ...headers.filter(([name, value]) => holdsSecret(name, value)).flatMap(([, value]) => partsOfHeader(value)),
    ...fields
      .filter(([name = "", value = ""]) => holdsSecret(name, value))
      .flatMap(([, value = ""]) => [value, new URLSearchParams({ value }).toString().slice("value=".length)]),
  ];
}

/** The whole value, each cookie, the token after a scheme, and the password inside `Basic`. */
function partsOfHeader(value: string): string[] {
  const [, scheme, token = ""] = /^(\w+) +(\S+)$/.exec(value) ?? [];
  const pair = scheme?.toLowerCase() === "basic" ? Buffer.from(token, "base64").toString() : "";
  const cookies = value.split(/; */).map((each) => /^[^=\s]+="?([^"]*)/.exec(each)?.[1] ?? "");
  return [value, token, pair.replace(/^[^:]*:/, ""), ...cookies];
}

/** Every string, with its key. The items of a list of secrets have the list's. */
function jsonFields(text: string): string[][] {
  const below = (name: string, value: unknown): string[][] => {
    if (typeof value === "string") return [[name, value]];
    if (typeof value !== "object" || value === null) return [];
    return Object.entries(value).flatMap(([key, each]) =>
      below(Array.isArray(value) && isSecretName(name) ? name : key, each),
    );
  };
  try {
    return below("", JSON.parse(text));
  } catch {
    return [...text.matchAll(JSON_FIELD)].map(([, name = "", value = ""]) => [name, value]);
  }
}
