import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { connect, type Socket } from "node:net";
import { unescape as percentDecoded } from "node:querystring";
import { type ConnectionOptions, connect as connectTls } from "node:tls";
import { messageOf } from "../../../errors.js";
import { unlessAborted } from "../../../waiting.js";
import { userAgent } from "../../user-agent.js";
import { addressOf } from "./proxy.js";

/** So that the kernel notices a peer that has gone, and a NAT keeps a quiet connection. */
const KEEP_ALIVE_MS = 30_000;

/** Gives the socket once it is ready, and destroys it if it never will be. The signal covers only that wait. */
export async function whenReady<Made extends Socket>(
  socket: Made,
  ready: Promise<unknown>,
  signal: AbortSignal,
): Promise<Made> {
  try {
    // An error must not count as unhandled before the socket's next owner listens.
    socket.on("error", () => {});
    await unlessAborted(ready, signal);
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

export function dial(url: URL, signal: AbortSignal): Promise<Socket> {
  const socket = connect({ ...addressOf(url), noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS });
  return whenReady(socket, once(socket, "connect"), signal);
}

/** A connection to the server by way of the proxy, which alone looks up the server's name. */
export async function tunnel(server: URL, proxy: URL, tls: ConnectionOptions, signal: AbortSignal): Promise<Socket> {
  let socket = await dial(proxy, signal);
  if (proxy.protocol === "https:") {
    const secure = connectTls({ ...tls, socket });
    socket = await whenReady(secure, once(secure, "secureConnect"), signal);
  }
  const ask = proxy.protocol.startsWith("socks") ? askBySocks : askByConnect;
  return whenReady(socket, ask(socket, server, proxy), signal);
}

/** The `Authorization` for a user and password in a URL. */
export function basicOf({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(percentDecoded(`${username}:${password}`)).toString("base64")}`;
}

async function askByConnect(socket: Socket, server: URL, proxy: URL): Promise<void> {
  const path = `${server.hostname}:${addressOf(server).port}`;
  const basic = basicOf(proxy);
  const headers = { host: path, "user-agent": userAgent(), ...(basic && { "proxy-authorization": basic }) };
  const call = request({ method: "CONNECT", path, headers, createConnection: () => socket });
  call.removeHeader("connection");
  const { statusCode, statusMessage } = await new Promise<IncomingMessage>((resolve, reject) => {
    call.on("connect", resolve).on("error", reject).end();
  });
  if (statusCode !== 200) throw new Error(`the proxy answers ${statusCode} ${statusMessage}`);
}

async function askBySocks(socket: Socket, server: URL, proxy: URL): Promise<void> {
  const { SocksClient } = await import("socks").then((module) => module.default);
  const login = { userId: percentDecoded(proxy.username), password: percentDecoded(proxy.password) };
  await SocksClient.createConnection({
    existing_socket: socket,
    command: "connect",
    destination: addressOf(server),
    proxy: { ...addressOf(proxy), type: 5, ...login },
  }).catch((error: unknown) => {
    // The library's error carries its options, and so the password.
    throw new Error(messageOf(error));
  });
}
