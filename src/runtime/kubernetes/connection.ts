import type { ClientRequest, OutgoingHttpHeaders } from "node:http";
import { hasCode, messageOf, PodbreakError, toPodbreakError } from "../../errors.js";
import { withDeadline } from "../../waiting.js";
import { whileThrottled } from "../throttling.js";
import { userAgent } from "../user-agent.js";
import type { Cluster } from "./kubeconfig.js";
import { referredFile } from "./login/credential.js";
import { type Identity, Login } from "./login/login.js";
import { type Routed, routed, type ServerRoute } from "./network/agent.js";
import { proxyFor } from "./network/proxy.js";
import { wasSpare } from "./network/spares.js";

/** How long a connection may take to open, so that a dead address is reported within 10 s. */
const CONNECT_LIMIT_S = 6;
/** How long the API server may then take to begin an answer. It may first have to hear from a node or a webhook. */
const ANSWER_LIMIT_S = 30;

/** What one try at a request is given. */
export interface RequestTry {
  options: Routed & { headers: OutgoingHttpHeaders };
  /** The try must give up when this aborts. It never aborts after the try has returned. */
  deadline: AbortSignal;
  /** The try must call this as soon as it has made its request. */
  onRequest(call: ClientRequest): void;
}

/**
 * Sends requests to the API server, with the kubeconfig's proxy, TLS settings and credentials, and within time limits.
 * It retries after throttling, after a 401 with a renewed credential, and when a read meets a dropped connection.
 */
export class ClusterConnection {
  private readonly login: Login;
  private readonly route: ServerRoute;
  private expected = 0;

  /** `patienceS` lengthens each limit to that many seconds. */
  constructor(
    private readonly cluster: Cluster,
    private readonly patienceS = 0,
  ) {
    const { context, entry } = cluster;
    const server = new URL(cluster.server);
    const ca = entry["certificate-authority-data"] ?? referredFile(context, entry["certificate-authority"]);
    const tls = { ca, serverName: entry["tls-server-name"], insecure: entry["insecure-skip-tls-verify"] };
    this.route = { server, proxy: proxyFor(server, entry["proxy-url"]), tls };
    this.login = new Login(cluster);
  }

  /** Once the next request has its connection, that many more are opened beside it. */
  expect(streams: number): void {
    this.expected = streams;
  }

  /** `attempt` throws `Throttled`, or the coded refusal, for an answer that is no success. */
  async send<Answer>(attempt: (given: RequestTry) => Promise<Answer>, signal: AbortSignal): Promise<Answer> {
    const { login, patienceS } = this;
    const server = `The cluster at ${this.cluster.server}`;
    const sendAs = (identity: Identity) =>
      whileThrottled(() => this.tryAs(identity, attempt, signal), { server, patienceS }, signal).catch(
        (error: unknown) => Promise.reject(this.failure(error, signal)),
      );
    // A credential plugin may wait for a login in the browser, so the limits start after it.
    const identity = await login.identity(signal);
    const answer = await sendAs(identity).catch(async (error: unknown) => {
      const isRejected = hasCode(error, "FORBIDDEN") && error.details.status === 401;
      const renewed = isRejected ? await login.renew(identity, signal) : undefined;
      if (!renewed) throw error;
      return sendAs(renewed);
    });
    login.accepted();
    return answer;
  }

  /** Turns whatever broke a request or its answer into a `PodbreakError`. */
  failure(error: unknown, signal: AbortSignal): PodbreakError {
    if (signal.aborted) return toPodbreakError(signal.reason);
    if (error instanceof PodbreakError) return error;
    const { server, context } = this.cluster;
    const { proxy } = this.route;
    const through = proxy ? ` through ${proxy.protocol}//${proxy.host}` : "";
    // With several addresses to try, Node reports an AggregateError that has no message.
    const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error).trim();
    const ifSlow = reason.startsWith("no answer") ? " If it is only slow, allow it more time with --timeout." : "";
    return new PodbreakError("RUNTIME_UNREACHABLE", `Cannot reach the cluster at ${server}${through}: ${reason}`, {
      hint: `Check that context "${context}" is the right one, and that \`kubectl --context ${context} get pods\` works.${ifSlow}`,
      details: { server, context },
      cause: error,
    });
  }

  private async tryAs<Answer>(
    identity: Identity,
    attempt: (given: RequestTry) => Promise<Answer>,
    signal: AbortSignal,
  ): Promise<Answer> {
    const { authorization, impersonation, cert, key } = identity;
    const headers = { "user-agent": userAgent(), ...(authorization && { authorization }), ...impersonation };
    const route = { ...this.route, tls: { ...this.route.tls, cert, key } };
    let isReadOnIdleConnection = false;
    try {
      return await this.within(ANSWER_LIMIT_S, signal, (deadline) =>
        // Once the request has its connection, it no longer heeds `opening`.
        this.within(CONNECT_LIMIT_S, deadline, (opening) => {
          const options = { ...this.routed(route, opening), headers };
          const onRequest = (call: ClientRequest) => {
            call.once("socket", (socket) => {
              isReadOnIdleConnection = call.method === "GET" && (call.reusedSocket || wasSpare(socket));
              options.agent.openAhead(this.expected);
              this.expected = 0;
            });
          };
          return attempt({ options, deadline, onRequest });
        }),
      );
    } catch (error) {
      // A kept or spare connection may have been dropped while it was idle. Each try uses up one, so this ends.
      if (isReadOnIdleConnection && isReset(error)) return this.tryAs(identity, attempt, signal);
      throw error;
    }
  }

  private routed(route: ServerRoute, opening: AbortSignal): Routed {
    try {
      return routed(route, opening);
    } catch (error) {
      const message = `The client certificate or key of context "${this.cluster.context}" is not usable: ${messageOf(error)}`;
      throw new PodbreakError("FORBIDDEN", message, { hint: "Both must be in PEM, and belong together." });
    }
  }

  private within<Answer>(leastS: number, signal: AbortSignal, work: (limited: AbortSignal) => Promise<Answer>) {
    const seconds = Math.max(leastS, this.patienceS);
    return withDeadline(seconds, () => new Error(`no answer in ${seconds} s`), signal, work);
  }
}

function isReset(error: unknown): boolean {
  return error instanceof Error && "code" in error && (error.code === "ECONNRESET" || error.code === "EPIPE");
}
