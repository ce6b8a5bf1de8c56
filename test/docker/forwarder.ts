import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { createServer as createTlsServer, type TlsOptions } from "node:tls";
import { findEndpoint } from "../../src/runtime/docker/endpoint.js";
import { dockerLack } from "../support/docker.js";

export const ENGINE = dockerLack ? "" : findEndpoint().url;
export const ENGINE_SOCKET = ENGINE.slice("unix://".length);
export const socketLack = dockerLack ?? (ENGINE.startsWith("unix://") ? undefined : "the engine has no Unix socket");

interface Forwarding {
  /** The socket of another engine. */
  to?: string;
  tls?: TlsOptions;
  /** Logs come in pieces of that size. */
  pieceBytes?: number;
  /** Answers in the engine's place to the requests whose path has that text. */
  replace?: { path: string; status: number; body: object };
}

/** The engine on a loopback port. */
export async function forwardEngine({ to = ENGINE, tls, pieceBytes, replace }: Forwarding = {}) {
  const requests = new Map<Socket, string>();
  function forward(client: Socket): void {
    const engine = connect({ path: to.slice("unix://".length), allowHalfOpen: true });
    let isLog = false;
    client.setNoDelay().on("data", (chunk) => (isLog ||= chunk.includes("/logs?")));
    async function* cut(chunks: AsyncIterable<Buffer>) {
      for await (const chunk of chunks) {
        const size = (isLog && pieceBytes) || chunk.length;
        for (let at = 0; at < chunk.length; at += size) yield await delay(0, chunk.subarray(at, at + size));
      }
    }
    async function* filter(chunks: AsyncIterable<Buffer>) {
      for await (const chunk of chunks) {
        requests.set(client, chunk.toString("latin1", 0, 300));
        if (replace && requests.get(client)?.split("\r")[0]?.includes(replace.path)) {
          const head = `HTTP/1.1 ${replace.status} Replaced\r\nContent-Type: application/json\r\nConnection: close`;
          client.end(`${head}\r\n\r\n${JSON.stringify(replace.body)}`);
        } else {
          yield chunk;
        }
      }
    }
    client.once("close", () => requests.delete(client));
    pipeline(client, filter, engine, () => {});
    pipeline(engine, cut, client, () => {});
  }
  const server: Server = tls ? createTlsServer(tls, forward) : createServer(forward);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `tcp://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** How many connections are open whose last request has that text. */
    open: (path: string) => [...requests.values()].filter((request) => request.includes(path)).length,
    [Symbol.dispose]: () => server.close(),
  };
}
