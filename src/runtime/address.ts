/** Where a debugpy already listens. No runtime stands behind it. */
export interface TcpAddress {
  host: string;
  port: number;
}

export const ADDRESS_FORM = "tcp/HOST:PORT";

/** The target for an address. An IPv6 host goes in brackets. */
export function addressTarget({ host, port }: TcpAddress): string {
  return `tcp/${host.includes(":") ? `[${host}]` : host}:${port}`;
}

export function parseAddress(text: string): TcpAddress | undefined {
  const [, name, ipv6, digits] = /^tcp\/(?:(\w[\w.-]*)|\[([\da-f:.]+)\]):(\d{1,5})$/i.exec(text) ?? [];
  const [host, port] = [name ?? ipv6, Number(digits)];
  return host !== undefined && port >= 1 && port <= 65535 ? { host, port } : undefined;
}
