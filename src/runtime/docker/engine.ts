import { Agent as TlsAgent } from "node:https";
import { Duplex } from "node:stream";
import { promisify } from "node:util";
import type Docker from "dockerode";
import * as z from "zod";
import { messageOf, PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import { unlessAborted, withDeadline } from "../../waiting.js";
import { whileThrottled } from "../throttling.js";
import { userAgent } from "../user-agent.js";
import { newDocker } from "./dockerode.js";
import { type EngineEndpoint, findEndpoint } from "./endpoint.js";
import { SshAgent } from "./ssh.js";

/** The newest API whose fields this code was written against. */
const KNOWN_API = "1.44";
/** How long the engine may take over its first answer. */
const GREETING_S = 4;
const SSH_GREETING_S = 30;

const Refusal = z.object({
  statusCode: z.number(),
  json: z.object({ message: z.string() }).optional().catch(undefined),
});

/** A connection to a Docker engine. Each failure is thrown as a `PodbreakError`. */
export class Engine {
  private constructor(
    private readonly client: Docker,
    private readonly endpoint: EngineEndpoint,
    private readonly patienceS: number,
    /** Podman answers Docker's API, but leaves parts of it out. */
    readonly isPodman = false,
  ) {}

  /** `patienceS` lengthens the wait for a first answer, and for an engine that says it is busy. */
  static async connect(signal: AbortSignal, patienceS = 0): Promise<Engine> {
    const endpoint = findEndpoint();
    const seconds = Math.max(endpoint.url.startsWith("ssh:") ? SSH_GREETING_S : GREETING_S, patienceS);
    const probe = new Engine(clientFor(endpoint), endpoint, patienceS);
    const silence = () => unreachable(endpoint, `no answer in ${seconds} s`);
    const { ApiVersion, MinAPIVersion, Components } = await probe.ask(
      (docker) => withDeadline(seconds, silence, signal, (due) => unlessAborted(docker.version(), due)),
      signal,
    );
    if (typeof ApiVersion !== "string") throw unreachable(endpoint, "what answers there is not a Docker engine");
    // The middle one of the three is the known version, or else the nearest that the engine supports.
    const [, agreed] = [MinAPIVersion ?? "1.0", KNOWN_API, ApiVersion].sort((a, b) =>
      a.localeCompare(b, "en", { numeric: true }),
    );
    const isPodman = Array.isArray(Components) && Components.some(({ Name }) => Name === "Podman Engine");
    return new Engine(clientFor(endpoint, `v${agreed}`), endpoint, patienceS, isPodman);
  }

  /** Whether the engine's host paths are this machine's. */
  get isLocal(): boolean {
    return /^(unix|npipe):/.test(this.endpoint.url);
  }

  /** `request` must make one request, since it is made again if the engine, or a gateway before it, is busy. */
  async ask<T>(request: (docker: Docker) => Promise<T>, signal: AbortSignal): Promise<T> {
    try {
      const patience = { server: `The Docker engine at ${this.endpoint.url}`, patienceS: this.patienceS };
      return await whileThrottled(() => unlessAborted(request(this.client), signal), patience, signal);
    } catch (error) {
      signal.throwIfAborted();
      throw this.coded(error);
    }
  }

  inspect(id: string, signal: AbortSignal): Promise<Docker.ContainerInspectInfo> {
    return this.ask((docker) => docker.getContainer(id).inspect(), signal);
  }

  /** A request whose answer is a stream. The signal covers only its start. */
  stream(request: { path: string; method: string; [option: string]: unknown }, signal: AbortSignal): Promise<unknown> {
    // The client changes the options that it is given, so each try has its own.
    const options = () => ({ ...request, isStream: true, statusCodes: { 200: true } });
    return this.ask(({ modem }) => promisify(modem.dial.bind(modem))(options()), signal);
  }

  /** Joins a container's input and output. dockerode's own `attach` sends its options as a body, which would be input. */
  async attach(id: string, signal: AbortSignal): Promise<Duplex> {
    const path = `/containers/${id}/attach?stream=1&stdin=1&stdout=1&stderr=1`;
    // With no body at all, the client would not send the request's head.
    const connection = await this.stream({ path, method: "POST", hijack: true, file: Buffer.alloc(0) }, signal);
    if (connection instanceof Duplex) return connection;
    throw new TypeError("The engine did not upgrade the connection.");
  }

  private coded(error: unknown): PodbreakError {
    if (error instanceof PodbreakError) return error;
    const refusal = Refusal.safeParse(error).data;
    if (!refusal) return unreachable(this.endpoint, messageOf(error));
    const message = `Docker says: ${refusal.json?.message ?? messageOf(error).trim()}`;
    const hint = `${mention.operation("list_containers")} lists the targets and their states.`;
    if (refusal.statusCode === 404) return new PodbreakError("TARGET_NOT_FOUND", message, { hint });
    if (refusal.statusCode === 409) return new PodbreakError("TARGET_NOT_RUNNING", message, { hint });
    if (refusal.statusCode === 401 || refusal.statusCode === 403) {
      return new PodbreakError("FORBIDDEN", message, { hint: "Ask the engine's administrator for that permission." });
    }
    return new PodbreakError("RUNTIME_UNREACHABLE", message, { hint: "Check the engine with `docker info`." });
  }
}

function clientFor(endpoint: EngineEndpoint, version?: string): Docker {
  const headers = { "User-Agent": userAgent() };
  // dockerode fills whatever is left out from DOCKER_HOST, so name every field.
  const blank = {
    version,
    host: undefined,
    port: undefined,
    socketPath: undefined,
    protocol: "http" as const,
    headers,
  };
  const [, scheme = "tcp", address = endpoint.url] = /^(\w+):\/\/(.*)$/.exec(endpoint.url) ?? [];
  if (scheme === "unix" || scheme === "npipe") return newDocker({ ...blank, socketPath: address });
  if (!["tcp", "http", "https", "ssh"].includes(scheme) || !URL.canParse(`${scheme}://${address}`)) {
    throw unreachable(endpoint, "that is not an address that podbreak can use");
  }
  const url = new URL(`${scheme}://${address}`);
  if (scheme === "ssh") return newDocker({ ...blank, host: "docker", port: 80, agent: new SshAgent(url) });
  const { tls } = endpoint;
  const remote = { ...blank, host: url.hostname, port: url.port || (tls ? 2376 : 2375) };
  if (!tls) return newDocker(remote);
  return newDocker({
    ...remote,
    protocol: "https",
    agent: new TlsAgent({ ...tls, rejectUnauthorized: tls.verify }),
  });
}

function unreachable({ url, origin }: EngineEndpoint, reason: string): PodbreakError {
  return new PodbreakError(
    reason.includes("EACCES") ? "FORBIDDEN" : "RUNTIME_UNREACHABLE",
    `No Docker engine answers at ${url} (${origin}): ${reason.replace(/\.$/, "")}.`,
    { hint: remedy(url, reason), details: { endpoint: url } },
  );
}

function remedy(url: string, reason: string): string {
  if (url.startsWith("ssh:")) return `Check that \`ssh ${url} docker version\` works without asking anything.`;
  if (reason.startsWith("no answer"))
    return "Check it with `docker info`. If it is only slow, allow it more time with --timeout.";
  if (reason.includes("EACCES")) return "Add your user to the docker group, or use a rootless engine.";
  if (/certificate|SSL|TLS/.test(reason)) return "Check the certificates in DOCKER_CERT_PATH, or those of the context.";
  return "Start Docker, or point DOCKER_HOST or DOCKER_CONTEXT at a running engine. For Kubernetes, pass -n NAMESPACE.";
}

/** The engine reports a container's name with a slash before it. */
export function containerName({ Name }: Docker.ContainerInspectInfo): string {
  return Name.replace(/^\//, "");
}
