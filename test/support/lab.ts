import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url)).replace(/\/$/, "");
export const LAB = join(REPOSITORY, "test/lab/lab");
export const LAB_STATE = process.env.LAB_DIR ?? "/var/tmp/lab";

/** Whether the engine is the lab's, which can pull no image and publishes ports only in its own network. */
export const inLab = process.env.DOCKER_HOST === `unix://${LAB_STATE}/docker.sock`;

/** A prefix that runs a command in the lab's network. */
export const INSIDE_LAB = ["nsenter", `--net=/run/netns/${process.env.LAB_NETNS ?? "lab"}`];
