import { mention } from "../../hints.js";
import { type Exchange, headerOf } from "./sending.js";

const REJECTED = [400, 415, 422];

/** Why a request that podbreak sent may not have got as far as expected. It is a guess from the response, and says so. */
export function likelyReason({ request, response }: Exchange): string | undefined {
  if (!response) return undefined;
  const { status, location = "" } = response;
  const body = response.body.toString();
  const headers = mention.argument("headers");
  const hasCredentials = ["authorization", "cookie", "x-api-key"].some((name) => headerOf(request, name));
  const credentials = hasCredentials
    ? "The service probably rejects its credentials."
    : `It probably needs credentials. Add them with ${headers}.`;

  if ([400, 421].includes(status) && /DisallowedHost|\bhost\b.*(header|trusted)|Bad Request \(400\)/i.test(body))
    return `The service probably rejects its Host, ${headerOf(request, "host")}. Set another with ${headers}.`;
  if (status === 403 && /csrf/i.test(body))
    return `It probably lacks a CSRF cookie and token. Add them with ${headers}.`;
  if (status === 401 || status === 403) return credentials;
  if (status >= 300 && status < 400 && location) {
    const redirected = `It was redirected to ${location}.`;
    if (/log-?in|sign-?in|auth|sso/i.test(location)) return `${redirected} ${credentials}`;
    if (location.startsWith("https:"))
      return `${redirected} The service probably wants HTTPS. Try 'X-Forwarded-Proto: https' with ${headers}.`;
    return `${redirected} Send it there instead.`;
  }
  if (status === 404) return "Its path probably has no route, or names something that does not exist.";
  if (status === 405) return `The route probably does not take ${request.method}.`;
  if (!REJECTED.includes(status)) return undefined;
  return wrongContentType({ request, response }) ?? "Its body or its parameters were probably rejected.";
}

/** Advice if a body that looks like JSON was sent as something else, and was rejected. */
export function wrongContentType({ request, response }: Pick<Exchange, "request" | "response">): string | undefined {
  const isJsonAsForm =
    /^\s*[{[]/.test(request.body?.toString() ?? "") && !headerOf(request, "content-type")?.includes("json");
  return isJsonAsForm && REJECTED.includes(response?.status ?? 0)
    ? `Its body looks like JSON, but was not sent as that. Add 'Content-Type: application/json' with ${mention.argument("headers")}.`
    : undefined;
}
