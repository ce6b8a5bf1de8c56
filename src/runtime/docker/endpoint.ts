import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { PodbreakError } from "../../errors.js";

export interface EngineEndpoint {
  /** Such as `unix:///var/run/docker.sock`, `tcp://host:2376` or `ssh://user@host`. */
  url: string;
  /** What chose it, for error messages. */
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
    const verify = Boolean(env.DOCKER_TLS_VERIFY);
    const tls = verify || env.DOCKER_TLS ? { ...certificatesIn(env.DOCKER_CERT_PATH || folder), verify } : undefined;
    return { url: env.DOCKER_HOST, origin: "DOCKER_HOST", tls };
  }
  const context = env.DOCKER_CONTEXT || readJson(join(folder, "config.json"), Settings)?.currentContext;
  if (context && context !== "default") return fromContext(context, folder);
  if (platform === "win32") return { url: "npipe:////./pipe/docker_engine", origin: "the default" };

  const usual = "/var/run/docker.sock";
  const perUser = env.XDG_RUNTIME_DIR
    ? ["docker.sock", "podman/podman.sock"].map((name) => `${env.XDG_RUNTIME_DIR}/${name}`)
    : [];
  const socket = [usual, ...perUser, join(folder, "run/docker.sock"), "/run/podman/podman.sock"].find(existsSync);
  return { url: `unix://${socket ?? usual}`, origin: "the default" };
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
  return { ca: read("ca.pem"), cert: read("cert.pem"), key: read("key.pem") };
}

function readJson<T>(path: string, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(readFileSync(path, "utf8").replace(/^\uFEFF/, "")));
  } catch {
    return undefined;
  }
}
