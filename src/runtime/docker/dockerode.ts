import Docker from "dockerode";

/**
 * Whatever its options say, dockerode reads three files in DOCKER_CERT_PATH, and throws if one is missing. `docker` needs
 * none of them without TLS, and only `ca.pem` with it.
 */
export function newDocker(options: Docker.DockerOptions): Docker {
  const folder = process.env.DOCKER_CERT_PATH;
  delete process.env.DOCKER_CERT_PATH;
  try {
    return new Docker(options);
  } finally {
    if (folder !== undefined) process.env.DOCKER_CERT_PATH = folder;
  }
}
