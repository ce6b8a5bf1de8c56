import { createHash } from "node:crypto";
import { accessSync, constants, existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createSecureContext } from "node:tls";
import * as z from "zod";
import { messageOf, PodbreakError } from "../../errors.js";

export interface EngineEndpoint {
  /** Such as `unix:///var/run/docker.sock`, `tcp://host:2376` or `ssh://user@host`. */
  url: string;
  /** The setting that chose this endpoint, for error messages. */
  origin: string;
  tls?: { ca?: Buffer; cert?: Buffer; key?: Buffer; verify: boolean };
}

const Settings = z.object({ currentContext: z.string().optional() });
const Context = z.object({
  Endpoints: z.object({ docker: z.object({ Host: z.string(), SkipTLSVerify: z.boolean().optional() }) }),
});

/** Finds the engine as the `docker` command does, and then where rootless Docker and Podman listen. */
export function findEndpoint(env: NodeJS.ProcessEnv = process.env, platform = process.platform): EngineEndpoint {
  const folder = env.DOCKER_CONFIG || join(homedir(), ".docker");
  if (env.DOCKER_HOST) {
    const usesTls = (env.DOCKER_TLS_VERIFY || env.DOCKER_TLS) && !/^(unix|npipe|ssh):/.test(env.DOCKER_HOST);
    return { url: env.DOCKER_HOST, origin: "DOCKER_HOST", tls: usesTls ? tlsFrom(env, folder) : undefined };
  }
  const context = env.DOCKER_CONTEXT || readJson(join(folder, "config.json"), Settings)?.currentContext;
  if (context && context !== "default") return fromContext(context, folder);
  if (platform === "win32") return { url: "npipe:////./pipe/docker_engine", origin: "the default" };

  const usual = "/var/run/docker.sock";
  // An MCP client may leave the variable out. systemd always gives it this value.
  const runtimeFolder = env.XDG_RUNTIME_DIR || `/run/user/${process.getuid?.()}`;
  const perUser = ["docker.sock", "podman/podman.sock"].map((name) => `${runtimeFolder}/${name}`);
  const sockets = [usual, ...perUser, join(folder, "run/docker.sock"), "/run/podman/podman.sock"];
  // A rootless engine is often beside a rootful one that this user may not use.
  const socket = sockets.find(isWritable) ?? sockets.find(existsSync);
  return { url: `unix://${socket ?? usual}`, origin: "the default" };
}

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function tlsFrom(env: NodeJS.ProcessEnv, usualFolder: string): EngineEndpoint["tls"] {
  const verify = Boolean(env.DOCKER_TLS_VERIFY);
  const certificates = certificatesIn(env.DOCKER_CERT_PATH || usualFolder);
  if (verify && env.DOCKER_CERT_PATH && !certificates.ca) {
    throw badCertificates(`DOCKER_TLS_VERIFY is set, but there is no ${join(env.DOCKER_CERT_PATH, "ca.pem")}.`);
  }
  return { ...certificates, verify };
}

function fromContext(name: string, folder: string): EngineEndpoint {
  const id = createHash("sha256").update(name).digest("hex");
  const endpoint = readJson(join(folder, "contexts/meta", id, "meta.json"), Context)?.Endpoints.docker;
  if (!endpoint) {
    throw new PodbreakError("RUNTIME_UNREACHABLE", `The Docker context ${name} is not defined in ${folder}.`, {
      hint: "See `docker context ls`, and check DOCKER_CONTEXT.",
      retryable: false,
    });
  }
  const certificates = certificatesIn(join(folder, "contexts/tls", id, "docker"));
  const usesTls = certificates.ca || certificates.cert || endpoint.SkipTLSVerify;
  const tls = usesTls ? { ...certificates, verify: !endpoint.SkipTLSVerify } : undefined;
  return { url: endpoint.Host, origin: `the context ${name}`, tls };
}

function certificatesIn(folder: string): { ca?: Buffer; cert?: Buffer; key?: Buffer } {
  const read = (name: string) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name)) : undefined);
  try {
    const certificates = { ca: read("ca.pem"), cert: read("cert.pem"), key: read("key.pem") };
    if (certificates.cert || certificates.key) createSecureContext(certificates);
    return certificates;
  } catch (error) {
    throw badCertificates(`The certificates in ${folder} cannot be used: ${messageOf(error)}.`);
  }
}

function badCertificates(message: string): PodbreakError {
  return new PodbreakError("RUNTIME_UNREACHABLE", message, {
    hint: "DOCKER_CERT_PATH, or the context, must give the engine's ca.pem, and your cert.pem and key.pem if it asks for them.",
    retryable: false,
  });
}

function readJson<T>(path: string, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(readFileSync(path, "utf8").replace(/^\uFEFF/, "")));
  } catch {
    return undefined;
  }
}
