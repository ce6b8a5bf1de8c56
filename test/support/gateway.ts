import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream";
import tls from "node:tls";
import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { TEST_KUBECONFIG } from "./kubernetes.js";

/** The lab's cluster, and its administrator's credentials. */
export function lab() {
  const { clusters, users } = parse(readFileSync(TEST_KUBECONFIG, "utf8"));
  const { cluster } = clusters[0];
  const [cert, key] = ["certificate", "key"].map((part) =>
    join(dirname(TEST_KUBECONFIG), users[1].user[`client-${part}`]),
  );
  const ca = Buffer.from(cluster["certificate-authority-data"], "base64").toString();
  return { cluster, ca, port: Number(new URL(cluster.server).port), token: users[0].user.token, cert, key };
}

/** Serves on loopback until the test ends. */
export async function serve(server) {
  const sockets = new Set<net.Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const drop = () => sockets.forEach((socket) => void socket.destroy());
  onTestFinished(() => {
    server.close();
    drop();
  });
  return { port: server.address().port as number, connections: () => sockets.size, drop };
}

const splice = (a, b) => pipeline(a, b, a, () => {});

interface GatewayOptions {
  /** A Docker engine's socket, in place of the lab's API server. */
  socketPath?: string;
  /** Without it the gateway speaks plain HTTP. */
  tls?: https.ServerOptions;
  /** Sees each request first, and may change its `url` and `headers`. A `{ status, headers }` that it gives is the answer. */
  before?(request: http.IncomingMessage): unknown;
}

/** Stands before the API server or an engine, as Rancher or an ingress does, for plain requests and upgrades alike. */
export async function gateway({ socketPath, tls: secure, before }: GatewayOptions) {
  const upstream = socketPath ? { socketPath } : { host: "127.0.0.1", port: lab().port, ca: lab().ca };
  /** The logs that are being followed: what comes from behind, and what goes to the client. */
  const followed = new Set<{ answer: http.IncomingMessage; response: http.ServerResponse }>();
  const server = secure ? https.createServer(secure) : http.createServer();
  server.on("request", async (request, response) => {
    const refusal = await before?.(request);
    if (refusal) return response.writeHead(refusal.status, refusal.headers).end();
    const options = {
      ...upstream,
      method: request.method,
      path: request.url,
      headers: { ...request.headers, host: "127.0.0.1" },
    };
    const call = (socketPath ? http : https).request(options, (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on("error", () => response.destroy()).pipe(response);
      const stream = { answer, response };
      if (request.url.includes("follow=true")) followed.add(stream);
      response.once("close", () => {
        followed.delete(stream);
        answer
          .removeAllListeners("error")
          .on("error", () => {})
          .destroy();
      });
    });
    request.pipe(call.on("error", () => response.destroy()));
  });
  server.on("upgrade", async (request, client, head) => {
    client.on("error", () => {});
    const refusal = await before?.(request);
    const lines = (headers = {}) =>
      Object.entries(headers)
        .map(([name, value]) => `${name}: ${value}\r\n`)
        .join("");
    if (refusal)
      return client.end(`HTTP/1.1 ${refusal.status} No\r\n${lines(refusal.headers)}content-length: 0\r\n\r\n`);
    const behind = socketPath ? net.connect(socketPath) : tls.connect(upstream);
    behind.write(`${request.method} ${request.url} HTTP/1.1\r\n${lines(request.headers)}\r\n${head}`);
    splice(client, behind);
  });
  const served = await serve(server);
  return { ...served, followed, url: `${secure ? "https" : "http"}://127.0.0.1:${served.port}` };
}

/** Whatever name it is asked for, it connects to that port on loopback. `asked` has each `HOST:PORT`. */
export async function connectProxy({ login = undefined as string | undefined, tls: secure = undefined } = {}) {
  const asked = new Set<string>();
  const server = secure ? https.createServer(secure) : http.createServer();
  server.on("connect", ({ url, headers }, client) => {
    client.on("error", () => {});
    if (login && headers["proxy-authorization"] !== `Basic ${btoa(login)}`) {
      return client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    }
    asked.add(url);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    splice(client, net.connect(Number(url.split(":").at(-1)), "127.0.0.1"));
  });
  return { ...(await serve(server)), asked };
}

/** As `connectProxy`, by SOCKS 5 (RFC 1928), for names only, with a password (RFC 1929) if one is given. */
export async function socksProxy(login?: string) {
  const asked = new Set<string>();
  const server = net.createServer(async (client) => {
    const next = async (): Promise<Buffer> => (await once(client, "data"))[0];
    await next();
    client.write(Buffer.of(5, login ? 2 : 0));
    if (login) {
      const given = await next();
      const end = 2 + given[1];
      if (`${given.subarray(2, end)}:${given.subarray(end + 1)}` !== login) return client.end(Buffer.of(1, 1));
      client.write(Buffer.of(1, 0));
    }
    const request = await next();
    const port = request.readUInt16BE(request.length - 2);
    asked.add(`${request.subarray(5, -2)}:${port}`);
    client.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    splice(client, net.connect(port, "127.0.0.1"));
  });
  return { ...(await serve(server)), asked };
}
