import { once } from "node:events";
import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import type { ConnectionOptions } from "node:tls";
import { unlessAborted } from "../../../waiting.js";
import { addressOf } from "./proxy.js";
import { Spares } from "./spares.js";
import { checksFor, secureContextOf, type TlsSettings } from "./trust.js";
import { dial, tunnel, whenReady } from "./tunnel.js";

/** The way to a server. Requests that go the same way share their connections, over all calls of this process. */
export interface ServerRoute {
  server: URL;
  proxy?: URL;
  tls: TlsSettings;
}

/** What a request needs to go by a route. `opening` gives up on a connection that is not ready yet. */
export interface Routed {
  agent: RouteAgent;
  opening: AbortSignal;
}

interface RouteAgent extends http.Agent {
  /** Begins to open connections for requests that are about to come, until that many are free or on their way. */
  openAhead(count: number): void;
}

/** Load balancers drop a connection that is silent for a minute, and not all of them say so. */
const IDLE_MS = 30_000;
const ROUTES_KEPT = 32;

const agents = new Map<string, RouteAgent>();

export function routed(route: ServerRoute, opening: AbortSignal): Routed {
  const key = JSON.stringify([route.server.origin, route.proxy, route.tls]);
  const agent = agents.get(key) ?? newAgent(route);
  // Each new client certificate is a new route. The connections of a forgotten one close once they are idle.
  if (!agents.has(key) && agents.size >= ROUTES_KEPT) agents.clear();
  agents.set(key, agent);
  return { agent, opening };
}

/** Starts a request. A failure after the answer has begun reaches only the reader of that answer. */
export function startRequest(url: URL, options: http.RequestOptions & Routed): ClientRequest {
  return (url.protocol === "http:" ? http : https).request(url, options).on("error", () => {});
}

/** Sends the body, and waits for the head of the answer. The signal covers only that wait. */
export async function answerTo(
  call: ClientRequest,
  body: string | undefined,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const answer = new Promise<IncomingMessage>((resolve, reject) =>
    call.once("response", resolve).once("error", reject),
  );
  // With a string for a body, Node would encode the headers as it does the body.
  call.end(body && Buffer.from(body));
  return unlessAborted(answer, signal).catch((error: unknown) => {
    call.destroy();
    throw error;
  });
}

function newAgent({ server, proxy, tls }: ServerRoute): RouteAgent {
  const isSecure = server.protocol === "https:";
  const secureContext = isSecure || proxy?.protocol === "https:" ? secureContextOf(tls) : undefined;
  const tlsFor = (url: URL): ConnectionOptions => ({ secureContext, ...checksFor(addressOf(url).host, tls) });
  const agent = new (isSecure ? https : http).Agent({ keepAlive: true, timeout: IDLE_MS });
  // The agent's own method resumes TLS sessions, by `_agentKey`. The cast is needed because its declaration leaves out
  // that it can wrap a socket.
  const startTls = agent.createConnection.bind(agent) as (options: object) => Socket;

  async function open(opening: AbortSignal): Promise<Socket> {
    // As in kubectl, an HTTPS proxy is checked by the cluster's settings.
    const socket = await (proxy ? tunnel(server, proxy, tlsFor(proxy), opening) : dial(server, opening));
    if (!isSecure) return socket;
    const secure = startTls({ _agentKey: server.origin, ...tlsFor(server), socket });
    return whenReady(secure, once(secure, "secureConnect"), opening);
  }

  const spares = new Spares(open);
  return Object.assign(agent, {
    createConnection({ opening }: Routed, done: (error: unknown, socket?: Socket) => void): void {
      spares.take(opening).then((socket) => done(null, socket), done);
    },
    openAhead: (count: number) => spares.fill(count - Object.values(agent.freeSockets).flat().length),
  });
}
