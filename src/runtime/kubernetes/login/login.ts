import type { Cluster } from "../kubeconfig.js";
import type { UserEntry } from "../kubeconfig-file.js";
import { basicOf } from "../network/tunnel.js";
import { type Credential, type Issuer, impersonationOf, noCredentials, storedCredential } from "./credential.js";
import { Grant } from "./grant.js";
import { oidcIssuer, validIdToken } from "./oidc.js";
import { pluginIssuer } from "./plugin.js";

const FIRST_REST_S = 5;
const LONGEST_REST_S = 60;

/** How one request says who makes it. */
export interface Identity extends Credential {
  impersonation: Record<string, string[]>;
}

/**
 * Chooses among a user's credentials as kubectl does, for one call or one session. A session asks the cluster every
 * second, so after a login that led nowhere it rests before it starts another. A new call has a new `Login`, and does not.
 */
export class Login {
  private user: UserEntry;
  private issuer: Issuer | undefined;
  private rest: { seconds: number; endsAt: number; failure?: unknown } | undefined;

  constructor(private readonly cluster: Cluster) {
    this.user = cluster.user;
  }

  async identity(signal: AbortSignal): Promise<Identity> {
    const credential = await this.credential(signal);
    if (/[^\t -~]/.test(credential.authorization ?? "")) {
      throw noCredentials(this.cluster.context, "its token has a line break, or another character that no token has.");
    }
    // Go puts a password from the server's address before any other.
    const { server = "" } = this.cluster.entry;
    const inAddress = URL.canParse(server) ? basicOf(new URL(server)) : undefined;
    return { ...credential, ...(inAddress && { authorization: inAddress }), impersonation: impersonationOf(this.user) };
  }

  /** After a 401: another identity to try, from a new run of the plugin or a kubeconfig that has changed. */
  async renew(rejected: Identity, signal: AbortSignal): Promise<Identity | undefined> {
    this.user = this.cluster.rereadUser() ?? this.user;
    const grant = this.issuer && Grant.of(this.issuer);
    if (grant?.credential && isSame(grant.credential, rejected) && !this.isResting) {
      grant.forget();
      this.beginRest();
    }
    const next = await this.identity(signal);
    return isSame(next, rejected) ? undefined : next;
  }

  accepted(): void {
    this.rest = undefined;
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
      if (this.isResting && this.rest?.failure) throw this.rest.failure;
      grant = new Grant(issuer);
      grant.issued.catch((failure: unknown) => this.beginRest(failure));
    }
    return grant.wait(signal);
  }

  private get isResting(): boolean {
    return Date.now() < (this.rest?.endsAt ?? 0);
  }

  private beginRest(failure?: unknown): void {
    const seconds = this.rest ? Math.min(this.rest.seconds * 2, LONGEST_REST_S) : FIRST_REST_S;
    this.rest = { seconds, endsAt: Date.now() + seconds * 1000, failure };
  }
}

const isSame = (a: Credential, b: Credential) => a.authorization === b.authorization && a.cert === b.cert;
