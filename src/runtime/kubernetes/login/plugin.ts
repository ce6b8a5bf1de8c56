import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { Socket } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { isatty } from "node:tty";
import { parse } from "yaml";
import * as z from "zod";
import { messageOf } from "../../../errors.js";
import { unlessAborted, withDeadline } from "../../../waiting.js";
import { Tail } from "../../tail.js";
import type { Cluster } from "../kubeconfig.js";
import type { PluginEntry } from "../kubeconfig-file.js";
import { type Credential, type Issuer, noCredentials, referredFile } from "./credential.js";

/** Long enough for a login in the browser. A plugin that hangs would otherwise block every later call. */
const LIMIT_S = 300;
const MAX_OUTPUT_BYTES = 1024 * 1024;
/** How long to wait for the rest of a failed plugin's stderr, which a browser that it opened may keep open. */
const STDERR_WAIT_MS = 200;
const CLUSTER_EXTENSION = "client.authentication.k8s.io/exec";

const Text = z.string().nullish();
const ExecCredential = z.object({
  status: z
    .object({ token: Text, clientCertificateData: Text, clientKeyData: Text, expirationTimestamp: Text })
    .refine(({ token, clientCertificateData: cert, clientKeyData: key }) => (token || cert) && !cert === !key),
});

/** A kubeconfig's `exec`, run as kubectl runs it. */
export function pluginIssuer(cluster: Cluster, plugin: PluginEntry): Issuer {
  const { context, server } = cluster;
  const { apiVersion, command, args, interactiveMode, installHint } = plugin;
  const failure = (what: string, hint?: string) => noCredentials(context, `the plugin ${command} ${what}`, hint);

  async function issue(say: (text: Uint8Array) => void): Promise<Credential> {
    const interactive = interactiveMode !== "Never" && isTerminalFree() && (interactiveMode === "Always" || isatty(2));
    if (interactiveMode === "Always" && !interactive) {
      throw failure(
        "must have a terminal, and there is none to give it.",
        "Run podbreak in a terminal. If the plugin remembers a login, set its interactiveMode to IfAvailable.",
      );
    }
    const spec = { cluster: plugin.provideClusterInfo ? clusterInfo(cluster) : undefined, interactive };
    const env = {
      ...process.env,
      ...Object.fromEntries(plugin.env.map(({ name, value = "" }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ kind: "ExecCredential", apiVersion, spec }),
    };
    // A prompt would otherwise continue the line that shows progress.
    if (interactive && isatty(2)) process.stderr.write("\r\x1b[2K");
    const terminal = interactive ? "inherit" : undefined;
    // `spawn` throws some errors and emits others. In an async function, both reach the same `catch`.
    const start = async () => spawn(command, args, { env, stdio: [terminal ?? "ignore", "pipe", terminal ?? "pipe"] });
    const output = await start()
      .then((child) => outputOf(child, say))
      .catch((error: NodeJS.ErrnoException) => {
        if (error.code === "ENOENT")
          throw failure("is not installed.", installHint?.trim() || "Install it, or add it to PATH.");
        throw failure(error.code ? `cannot be run (${error.code}).` : messageOf(error));
      });
    const credential = credentialIn(output);
    // Its output is never quoted, since it may hold a token.
    if (!credential) throw failure("printed no ExecCredential with a token, or with a certificate and its key.");
    return credential;
  }

  return { key: JSON.stringify([context, server, plugin]), name: `The credential plugin ${command}`, issue };
}

/** A stdin that podbreak has begun to read belongs to the debugger's prompt or to an MCP client. */
function isTerminalFree(): boolean {
  return isatty(0) && process.stdin.readableFlowing === null;
}

function clusterInfo({ context, entry }: Cluster): object {
  const authority = entry["certificate-authority-data"] ?? referredFile(context, entry["certificate-authority"]);
  return {
    server: entry.server,
    "tls-server-name": entry["tls-server-name"],
    "insecure-skip-tls-verify": entry["insecure-skip-tls-verify"] || undefined,
    "certificate-authority-data": authority && Buffer.from(authority).toString("base64"),
    "proxy-url": entry["proxy-url"],
    "disable-compression": entry["disable-compression"] || undefined,
    config: entry.extensions.find(({ name }) => name === CLUSTER_EXTENSION)?.extension ?? null,
  };
}

/** The plugin's stdout. Its stderr goes to ours as it comes, since it may say where to log in. */
async function outputOf(child: ChildProcess, say: (text: Uint8Array) => void): Promise<string> {
  const complaint = new Tail();
  const stderrClosed = new Promise((resolve) => child.stderr?.once("close", resolve) ?? resolve(undefined));
  child.stderr?.on("data", (chunk: Buffer) => {
    complaint.add(chunk);
    say(chunk);
    process.stderr.write(chunk);
  });
  async function read(): Promise<string> {
    let bytes = Buffer.alloc(0);
    for await (const chunk of child.stdout ?? []) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length > MAX_OUTPUT_BYTES) throw new Error("prints far more than a credential.");
    }
    return bytes.toString();
  }
  const late = () => new Error(`did not finish in ${LIMIT_S} s.`);
  const kill = () => child.kill();
  process.once("exit", kill);
  try {
    const [[status, signal], output] = await withDeadline(LIMIT_S, late, undefined, (due) =>
      unlessAborted(Promise.all([once(child, "exit"), read()]), due),
    );
    if (status === 0) return output;
    await Promise.race([stderrClosed, delay(STDERR_WAIT_MS)]);
    const said = complaint.text.trim();
    throw new Error(`failed (${signal ?? `exit status ${status}`})${said ? `: ${said}` : "."}`);
  } finally {
    process.off("exit", kill);
    kill();
    if (child.stderr instanceof Socket) child.stderr.unref();
  }
}

function credentialIn(output: string): Credential | undefined {
  try {
    const { status } = ExecCredential.parse(parse(output, { logLevel: "error" }));
    const expiresAt = Date.parse(status.expirationTimestamp ?? "");
    return {
      authorization: status.token ? `Bearer ${status.token}` : undefined,
      cert: status.clientCertificateData || undefined,
      key: status.clientKeyData || undefined,
      // One that has expired already, as with a wrong clock, would have the plugin run for every request.
      expiresAt: expiresAt > Date.now() ? expiresAt : undefined,
    };
  } catch {
    return undefined;
  }
}
