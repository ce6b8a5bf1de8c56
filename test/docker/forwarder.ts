import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { createServer as createTlsServer, type TlsOptions } from "node:tls";
import { findEndpoint } from "../../src/runtime/docker/endpoint.js";
import { dockerLack } from "../support/docker.js";

export const ENGINE = dockerLack ? "" : findEndpoint().url;
export const socketLack = dockerLack ?? (ENGINE.startsWith("unix://") ? undefined : "the engine has no Unix socket");

/** The engine on a loopback port. With `pieceBytes`, its logs come in pieces of that size. */
export async function forwardEngine({ tls, pieceBytes }: { tls?: TlsOptions; pieceBytes?: number } = {}) {
  function forward(client: Socket): void {
    const engine = connect({ path: ENGINE.slice("unix://".length), allowHalfOpen: true });
    let isLog = false;
    client.setNoDelay().on("data", (chunk) => (isLog ||= chunk.includes("/logs?")));
    async function* cut(chunks: AsyncIterable<Buffer>) {
      for await (const chunk of chunks) {
        const size = (isLog && pieceBytes) || chunk.length;
        for (let at = 0; at < chunk.length; at += size) yield await delay(0, chunk.subarray(at, at + size));
      }
    }
    pipeline(client, engine, () => {});
    pipeline(engine, cut, client, () => {});
  }
  const server: Server = tls ? createTlsServer(tls, forward) : createServer(forward);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `tcp://127.0.0.1:${(server.address() as AddressInfo).port}`, [Symbol.dispose]: () => server.close() };
}
