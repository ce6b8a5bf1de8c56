import { readFileSync } from "node:fs";
import { messageOf, PodbreakError } from "../../../errors.js";
import type { UserEntry } from "../kubeconfig-file.js";

/** What proves who we are. With nothing set, we are anonymous. */
export interface Credential {
  authorization?: string;
  cert?: string;
  key?: string;
  /** In milliseconds since 1970. Unset, it serves until the cluster rejects it. */
  expiresAt?: number;
}

/** A source of credentials that takes time to answer: a credential plugin or an OIDC provider. */
export interface Issuer {
  /** Equal for two issuers that would give the same credential. */
  key: string;
  /** Starts a sentence, such as `The credential plugin aws`. */
  name: string;
  /** `say` is given whatever the issuer prints for the user meanwhile. */
  issue(say: (text: Uint8Array) => void): Promise<Credential>;
}

export function noCredentials(context: string, reason: string, hint?: string): PodbreakError {
  return new PodbreakError("FORBIDDEN", `No credentials for context "${context}": ${reason}`, {
    hint: hint ?? `Log in again, and check that \`kubectl --context ${context} get pods\` works.`,
    details: { context },
  });
}

/** Reads a file that the kubeconfig names. */
export function referredFile(context: string, path: string | undefined): string | undefined {
  try {
    return path && readFileSync(path, "utf8");
  } catch (error) {
    throw new PodbreakError("INVALID_ARGUMENT", `Context "${context}" needs a file: ${messageOf(error)}.`, {
      hint: "Correct the kubeconfig. A relative path starts at the kubeconfig's own folder.",
    });
  }
}

/** What the kubeconfig holds or points to. Files are read each time, since tokens and certificates are rotated. */
export function storedCredential(context: string, user: UserEntry): Credential {
  const token = tokenOf(context, user);
  const basic = user.username && `Basic ${Buffer.from(`${user.username}:${user.password ?? ""}`).toString("base64")}`;
  const cert = user["client-certificate-data"] ?? referredFile(context, user["client-certificate"]);
  const key = cert && (user["client-key-data"] ?? referredFile(context, user["client-key"]));
  return { authorization: token ? `Bearer ${token}` : basic, cert, key };
}

/** As in kubectl, a token file that can be read wins over `token`. */
function tokenOf(context: string, { token, tokenFile }: UserEntry): string | undefined {
  try {
    return referredFile(context, tokenFile)?.trim() || token;
  } catch (error) {
    if (token) return token;
    throw error;
  }
}

/** The headers that ask the cluster to treat us as someone else. */
export function impersonationOf(user: UserEntry): Record<string, string[]> {
  const extras = Object.entries(user["as-user-extra"] ?? {}).map(([key, values]) => {
    const escaped = encodeURIComponent(key).replaceAll("(", "%28").replaceAll(")", "%29");
    return [`Extra-${escaped}`, values] as const;
  });
  const all = [["User", [user.as]], ["Uid", [user["as-uid"]]], ["Group", user["as-groups"]], ...extras] as const;
  // Node sends each character of a header as one byte, and the cluster reads UTF-8.
  const asBytes = (value: string | undefined) => (value === undefined ? [] : Buffer.from(value).toString("latin1"));
  const headers = all.map(([name, values]) => [`Impersonate-${name}`, values.flatMap(asBytes)] as const);
  return Object.fromEntries(headers.filter(([, values]) => values.length > 0));
}
