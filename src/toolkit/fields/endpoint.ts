import querystring from "node:querystring";
import * as z from "zod";
import type { RequestCondition } from "../../agent/request-protocol.js";
import { PodbreakError } from "../../errors.js";
import type { Endpoint } from "../../plan/endpoints.js";
import type { LoggedRequest } from "../../plan/log/requests.js";
import { parseCondition } from "../../probes/requests/choice.js";
import { string } from "../tags.js";

export const endpointField = {
  only: z
    .array(string("text").max(1000))
    .max(10)
    .optional()
    .describe("Such as 'GET /orders/*': that endpoint, failing or not"),
};

/** What a `*` may stand for: a number, a word or a UUID, as routes convert them. */
const SAMPLE_VALUES = ["1", "x", "00000000-0000-4000-8000-000000000000"];
const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];

/** The endpoint that a plan is asked for. Patterns mean what they do for a snapshot. */
export function endpointFrom(only: readonly string[] = []): Endpoint | undefined {
  if (only.length === 0) return undefined;
  const conditions = only.map(parseCondition);
  if (conditions.some(({ header }) => header !== null)) {
    throw new PodbreakError(
      "INVALID_ARGUMENT",
      "A plan cannot choose requests by a header, as logs do not hold them.",
      {
        hint: "Give a method and a path, such as 'GET /orders/*'.",
      },
    );
  }
  const matches = (request: LoggedRequest) => conditions.every((condition) => meets(request, condition));
  const paths = conditions.flatMap(({ pieces }) => SAMPLE_VALUES.map((value) => pieces.join(value) || "/"));
  const methods = new Set([...conditions.flatMap(({ method }) => method ?? []), ...METHODS]);
  const examples = [...methods].flatMap((method) => [...new Set(paths)].map((path) => ({ method, path })));
  return {
    text: only.join(" and "),
    matches,
    examples: examples.filter((each) => each.path.startsWith("/") && matches(each)),
  };
}

function meets(request: LoggedRequest, { method, pieces, has_query }: RequestCondition): boolean {
  if (method !== null && request.method !== undefined && request.method !== method) return false;
  const [written = "", query = ""] = request.path.split(/\?(.*)/);
  const path = querystring.unescape(written);
  return [path.replace(/\/+$/, ""), path].some((each) => fits(pieces, has_query ? `${each}?${query}` : each));
}

/** Whether the text is the pieces with anything between them. */
function fits([first = "", ...rest]: readonly string[], text: string): boolean {
  const last = rest.pop();
  if (last === undefined) return text === first;
  let at = text.startsWith(first) ? first.length : Infinity;
  for (const piece of rest) at = text.includes(piece, at) ? text.indexOf(piece, at) + piece.length : Infinity;
  return at <= text.length - last.length && text.endsWith(last);
}
