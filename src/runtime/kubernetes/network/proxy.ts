import { BlockList, isIP } from "node:net";
import { PodbreakError } from "../../../errors.js";

const DEFAULT_PORTS: Record<string, number> = { "http:": 80, "https:": 443, "socks5:": 1080, "socks5h:": 1080 };

export function addressOf(url: URL): { host: string; port: number } {
  return { host: url.hostname.replace(/^\[|\]$/g, ""), port: Number(url.port || DEFAULT_PORTS[url.protocol]) };
}

/** The proxy that kubectl would take: the cluster's `proxy-url`, or else the environment's, by Go's rules. */
export function proxyFor(url: URL, configured?: string, env: NodeJS.ProcessEnv = process.env): URL | undefined {
  if (configured) return parseProxy(configured, "The cluster's proxy-url");
  const variable = (name: string) => env[name] || env[name.toLowerCase()];
  const name = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = variable(name);
  const { host, port } = addressOf(url);
  const exceptions = ["127.0.0.0/8", "::1", ...(variable("NO_PROXY") ?? "").toLowerCase().split(",")];
  const isExempt = host === "localhost" || exceptions.some((each) => covers(each.trim(), host, port));
  return proxy && !isExempt ? parseProxy(proxy, name) : undefined;
}

function parseProxy(text: string, origin: string): URL {
  const whole = text.includes("://") ? text : `http://${text}`;
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  if (url?.hostname && url.protocol in DEFAULT_PORTS) return url;
  // The text may hold a password.
  throw new PodbreakError("INVALID_ARGUMENT", `${origin} is not the address of a proxy.`, {
    hint: "Write it as http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT.",
  });
}

/** One entry of `NO_PROXY`: `*`, a network, or an address or a domain with an optional port. */
function covers(entry: string, host: string, port: number): boolean {
  if (entry === "*") return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return isWithin(host, network, Number(bits));
  const [, bracketed, plain, onlyPort] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(entry) ?? [];
  if (onlyPort && Number(onlyPort) !== port) return false;
  const name = (bracketed ?? plain ?? entry).replace(/^\*\./, ".");
  if (isIP(name)) return isWithin(host, name);
  return name.startsWith(".") ? host.endsWith(name) : name !== "" && `.${host}`.endsWith(`.${name}`);
}

function isWithin(host: string, network: string, bits?: number): boolean {
  const version = isIP(network);
  const [family, allBits] = version === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  if (!version || isIP(host) !== version || (bits ?? 0) > allBits) return false;
  const addresses = new BlockList();
  addresses.addSubnet(network, bits ?? allBits, family);
  return addresses.check(host, family);
}
