import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

export interface Access {
  token: string;
  /** The names by which clients may reach the server, besides loopback's. */
  hosts: readonly string[];
}

export interface Refusal {
  status: number;
  message: string;
}

/**
 * A web page can reach loopback, and by DNS rebinding can pass for its origin, so Host and Origin are checked as well
 * as the token. A Host's port is not: a port-forward changes it.
 */
export function refusalOf(
  { host = "", origin, authorization }: IncomingHttpHeaders,
  access: Access,
): Refusal | undefined {
  if (![...LOOPBACK, ...access.hosts].map(nameOf).includes(nameOf(host))) {
    return { status: 403, message: "This Host is not allowed. The server takes others with --allowed-host." };
  }
  if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`) {
    return { status: 403, message: "Requests from another origin are not allowed." };
  }
  const offered = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1] ?? "";
  if (timingSafeEqual(digest(offered), digest(access.token))) return undefined;
  return { status: 401, message: "Send the server's token as Authorization: Bearer TOKEN." };
}

function nameOf(host: string): string {
  return host.replace(/:\d+$/, "").toLowerCase();
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
