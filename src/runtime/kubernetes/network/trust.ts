import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import tls, { type ConnectionOptions, createSecureContext, type SecureContext } from "node:tls";

/** How to check a server, and the certificate to show it. Certificates and keys are in PEM. */
export interface TlsSettings {
  /** Unset, this machine's authorities are trusted. */
  ca?: string;
  /** The name to ask for and to check, in place of the host's. */
  serverName?: string;
  insecure?: boolean;
  cert?: string;
  key?: string;
}

/** Where Debian, Red Hat, SUSE, Alpine and macOS keep the machine's authorities. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

export function secureContextOf({ ca, cert, key, insecure }: TlsSettings): SecureContext {
  // kubectl trusts each certificate that it is given, whether or not it is a root.
  return createSecureContext({
    ca: ca ?? (insecure ? [] : machineAuthorities()),
    cert,
    key,
    allowPartialTrustChain: true,
  });
}

export function checksFor(host: string, { serverName = host, insecure }: TlsSettings): ConnectionOptions {
  return {
    servername: isIP(serverName) ? "" : serverName,
    rejectUnauthorized: !insecure,
    checkServerIdentity: (_, certificate) => tls.checkServerIdentity(serverName, certificate),
  };
}

/** Node by itself trusts only its own list, which lacks a company's authority. */
function machineAuthorities(): string[] {
  const { SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = process.env;
  const bundle = (SSL_CERT_FILE ? [SSL_CERT_FILE] : BUNDLES).flatMap(contentOf).slice(0, 1);
  // Node 22.15 added this, which also reads the stores of macOS and Windows. Node 20's types lack it, hence the cast.
  const store = (tls as { getCACertificates?(kind: "system"): string[] }).getCACertificates?.("system") ?? [];
  return [...(bundle.length > 0 ? bundle : tls.rootCertificates), ...store, ...contentOf(NODE_EXTRA_CA_CERTS)];
}

function contentOf(file: string | undefined): string[] {
  try {
    return file ? [readFileSync(file, "utf8")] : [];
  } catch {
    return [];
  }
}
