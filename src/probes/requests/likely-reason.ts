import { mention } from "../../hints.js";
import { type Exchange, headerOf } from "./sending.js";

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
  if (![400, 415, 422].includes(status)) return undefined;
  const isJsonAsForm =
    /^\s*[{[]/.test(request.body?.toString() ?? "") && !headerOf(request, "content-type")?.includes("json");
  return isJsonAsForm
    ? `Its body looks like JSON, but was not sent as that. Add 'Content-Type: application/json' with ${headers}.`
    : "Its body or its parameters were probably rejected.";
}
