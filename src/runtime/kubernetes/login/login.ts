import type { Cluster } from "../kubeconfig.js";
import type { UserEntry } from "../kubeconfig-file.js";
import { basicOf } from "../network/tunnel.js";
import { type Credential, type Issuer, impersonationOf, noCredentials, storedCredential } from "./credential.js";
import { Grant } from "./grant.js";
import { oidcIssuer, validIdToken } from "./oidc.js";
import { pluginIssuer } from "./plugin.js";

const FIRST_BACKOFF_S = 5;
const LONGEST_BACKOFF_S = 60;

/** The credential and the impersonation headers of one request. */
export interface Identity extends Credential {
  impersonation: Record<string, string[]>;
}

/**
 * Chooses among a user's credentials as kubectl does, for one call or one session. A session asks the cluster every
 * second, so it backs off after a login that failed or was rejected. A new call has a new `Login`, and tries at once.
 */
export class Login {
  private user: UserEntry;
  private issuer: Issuer | undefined;
  private backoff: { seconds: number; endsAt: number; failure?: unknown } | undefined;

  constructor(private readonly cluster: Cluster) {
    this.user = cluster.user;
  }

  async identity(signal: AbortSignal): Promise<Identity> {
    const credential = await this.credential(signal);
    if (/[^\t -~]/.test(credential.authorization ?? "")) {
      throw noCredentials(this.cluster.context, "its token has a line break, or another character that no token has.");
    }
    // As in kubectl, a password in the server's address overrides any other credential.
    const { server = "" } = this.cluster.entry;
    const inAddress = URL.canParse(server) ? basicOf(new URL(server)) : undefined;
    return { ...credential, ...(inAddress && { authorization: inAddress }), impersonation: impersonationOf(this.user) };
  }

  /** After a 401: another identity to try, from a new run of the plugin or a kubeconfig that has changed. */
  async renew(rejected: Identity, signal: AbortSignal): Promise<Identity | undefined> {
    this.user = this.cluster.rereadUser() ?? this.user;
    const grant = this.issuer && Grant.of(this.issuer);
    if (grant?.credential && isSame(grant.credential, rejected) && !this.isBackingOff) {
      grant.forget();
      this.backOff();
    }
    const next = await this.identity(signal);
    return isSame(next, rejected) ? undefined : next;
  }

  accepted(): void {
    this.backoff = undefined;
  }

  private async credential(signal: AbortSignal): Promise<Credential> {
    const { context, server } = this.cluster;
    // kubectl sends no credentials over plain HTTP.
    if (server.startsWith("http:")) return {};
    const stored = storedCredential(context, this.user);
    const { exec, "auth-provider": provider } = this.user;
    if (provider && provider.name !== "oidc") {
      const reason = `kubectl and podbreak have no auth-provider "${provider.name}".`;
      throw noCredentials(context, reason, "Get a new kubeconfig from the cluster's provider: it will name a plugin.");
    }
    if (stored.authorization) return stored;
    if (provider) return { ...stored, ...(await this.idToken(signal)) };
    return exec && !stored.cert ? this.issued(pluginIssuer(this.cluster, exec), signal) : stored;
  }

  private async idToken(signal: AbortSignal): Promise<Credential> {
    const settings = () => this.user["auth-provider"]?.config ?? {};
    // kubectl may have renewed it meanwhile, and so used up the refresh token that was read.
    if (!validIdToken(settings())) this.user = this.cluster.rereadUser() ?? this.user;
    return validIdToken(settings()) ?? this.issued(oidcIssuer(this.cluster, settings()), signal);
  }

  private issued(issuer: Issuer, signal: AbortSignal): Promise<Credential> {
    this.issuer = issuer;
    let grant = Grant.of(issuer);
    if (!grant) {
      if (this.isBackingOff && this.backoff?.failure) throw this.backoff.failure;
      grant = new Grant(issuer);
      grant.issued.catch((failure: unknown) => this.backOff(failure));
    }
    return grant.wait(signal);
  }

  private get isBackingOff(): boolean {
    return Date.now() < (this.backoff?.endsAt ?? 0);
  }

  private backOff(failure?: unknown): void {
    const seconds = this.backoff ? Math.min(this.backoff.seconds * 2, LONGEST_BACKOFF_S) : FIRST_BACKOFF_S;
    this.backoff = { seconds, endsAt: Date.now() + seconds * 1000, failure };
  }
}

const isSame = (a: Credential, b: Credential) => a.authorization === b.authorization && a.cert === b.cert;
