/** Works around two faults of dockerode. */
import type { Agent, IncomingMessage } from "node:http";
import Docker from "dockerode";
import { Throttled } from "../throttling.js";

/**
 * Whatever its options say, dockerode reads three files in DOCKER_CERT_PATH, and throws if one is missing. `docker` needs
 * none of them without TLS, and only `ca.pem` with it.
 */
export function newDocker(options: Docker.DockerOptions & { agent?: Agent }): Docker {
  const folder = process.env.DOCKER_CERT_PATH;
  delete process.env.DOCKER_CERT_PATH;
  try {
    const docker = new Docker(options);
    throwWhenThrottled(docker);
    return docker;
  } finally {
    if (folder !== undefined) process.env.DOCKER_CERT_PATH = folder;
  }
}

type Done = (error: unknown, answer?: unknown) => void;
/** The step of docker-modem that sees each answer. The library does not declare it, hence the cast below. */
type BuildPayload = (
  ...args: [unknown, unknown, unknown, unknown, unknown, Partial<IncomingMessage>, unknown, Done]
) => void;

/** The client's own errors leave out the answer's headers, and so `Retry-After`. */
function throwWhenThrottled({ modem }: Docker): void {
  const steps = modem as unknown as { buildPayload: BuildPayload };
  const build = steps.buildPayload.bind(modem);
  steps.buildPayload = (...args) => {
    const [, , , , , response, , done] = args;
    const throttled = Throttled.from(response.statusCode ?? 0, response.headers?.["retry-after"]);
    if (!throttled) return build(...args);
    response.destroy?.();
    done(throttled);
  };
}
