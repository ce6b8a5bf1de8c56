import { text } from "node:stream/consumers";
import * as z from "zod";
import { messageOf } from "../../../errors.js";
import { withDeadline } from "../../../waiting.js";
import { userAgent } from "../../user-agent.js";
import type { Cluster } from "../kubeconfig.js";
import { answerTo, routed, startRequest } from "../network/agent.js";
import { proxyFor } from "../network/proxy.js";
import { type Credential, type Issuer, noCredentials, referredFile } from "./credential.js";

/** The `config` of a kubeconfig's `auth-provider`. */
type ProviderSettings = Readonly<Record<string, string | undefined>>;

/** A token is given up this long before it expires, since clocks differ. */
const MARGIN_MS = 10_000;
const LIMIT_S = 30;

const Claims = z.object({ exp: z.number() });
const Discovery = z.object({ token_endpoint: z.url({ protocol: /^https?$/ }) });
const Tokens = z.object({ id_token: z.string().min(1), refresh_token: z.string().nullish() });
const Refusal = z.object({ error: z.string(), error_description: z.string().nullish() });

/** The ID token as a credential, unless it has expired. */
export function validIdToken({ "id-token": token = "" }: ProviderSettings): Credential | undefined {
  const claims = Claims.safeParse(jsonIn(Buffer.from(token.split(".")[1] ?? "", "base64url").toString())).data;
  const expiresAt = (claims?.exp ?? 0) * 1000 - MARGIN_MS;
  return expiresAt > Date.now() ? { authorization: `Bearer ${token}`, expiresAt } : undefined;
}

/** Trades the refresh token for a new ID token. Both are saved, since a provider may take each refresh token only once. */
export function oidcIssuer(cluster: Cluster, settings: ProviderSettings): Issuer {
  const failure = (reason: string) => noCredentials(cluster.context, `its OIDC token has expired, and ${reason}.`);
  const late = () => new Error(`no answer in ${LIMIT_S} s`);

  async function issue(): Promise<Credential> {
    const missing = ["refresh-token", "idp-issuer-url", "client-id"].find((name) => !settings[name]);
    if (missing) throw failure(`it has no ${missing}`);
    const data = settings["idp-certificate-authority-data"];
    const ca = data
      ? Buffer.from(data, "base64").toString()
      : referredFile(cluster.context, settings["idp-certificate-authority"]);
    const tokens = await withDeadline(LIMIT_S, late, undefined, (signal) => refresh(settings, ca, signal)).catch(
      (error: unknown) =>
        Promise.reject(failure(`${settings["idp-issuer-url"]} did not renew it: ${messageOf(error)}`)),
    );
    const renewed = {
      "id-token": tokens.id_token,
      ...(tokens.refresh_token && { "refresh-token": tokens.refresh_token }),
    };
    try {
      cluster.saveProvider(renewed);
    } catch (error) {
      throw failure(`the new one cannot be saved: ${messageOf(error)}`);
    }
    return validIdToken(renewed) ?? { authorization: `Bearer ${tokens.id_token}`, expiresAt: Date.now() + MARGIN_MS };
  }

  return { key: JSON.stringify(settings), name: `The identity provider ${settings["idp-issuer-url"]}`, issue };
}

async function refresh(settings: ProviderSettings, ca: string | undefined, signal: AbortSignal) {
  const { "idp-issuer-url": issuer = "", "client-id": id = "", "client-secret": secret } = settings;
  async function ask(address: string, form?: Record<string, string>, authorization?: string) {
    const url = new URL(address);
    const headers = {
      "user-agent": userAgent(),
      ...(form && { "content-type": "application/x-www-form-urlencoded" }),
      ...(authorization && { authorization }),
    };
    const route = routed({ server: url, proxy: proxyFor(url), tls: { ca } }, signal);
    const call = startRequest(url, { ...route, method: form ? "POST" : "GET", headers, signal });
    const response = await answerTo(call, form && String(new URLSearchParams(form)), signal);
    return { status: response.statusCode, body: jsonIn(await text(response)) };
  }

  const described = await ask(`${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`);
  const endpoint = Discovery.safeParse(described.body).data?.token_endpoint;
  if (!endpoint) throw new Error(`it names no token endpoint (HTTP ${described.status})`);

  // Providers differ in where they take the client's name, so kubectl tries the header and then the form.
  const form = { grant_type: "refresh_token", refresh_token: settings["refresh-token"] ?? "" };
  let answer = await ask(endpoint, form, `Basic ${btoa([id, secret ?? ""].map(encodeURIComponent).join(":"))}`);
  if (answer.status !== 200)
    answer = await ask(endpoint, { ...form, client_id: id, ...(secret && { client_secret: secret }) });
  const tokens = Tokens.safeParse(answer.body).data;
  if (tokens) return tokens;
  const refusal = Refusal.safeParse(answer.body).data;
  throw new Error(refusal?.error_description || refusal?.error || `its answer has no id_token (HTTP ${answer.status})`);
}

function jsonIn(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}
