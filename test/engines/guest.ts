import { join } from "node:path";
import { run } from "../support/command.js";
import { docker, image } from "../support/docker.js";
import { REPOSITORY } from "../support/lab.js";
import { podbreakJson } from "../support/podbreak.js";
import { APPS, commandOf } from "../support/services/apps.js";
import { CONTAINER_PORT, taggedByContent } from "../support/services/container.js";
import { onSocket, traffic } from "../support/services/http.js";
import { started, uniqueName } from "../support/services/shape.js";

export const ENGINES = ["docker", "rootless-docker", "podman", "rootless-podman"] as const;
export const APP = APPS.gunicornThreads;

const SCRIPT = join(REPOSITORY, "test/lab/guest");

/** Runs `test/lab/guest`. */
export const guest = async (...args: string[]) => (await run([SCRIPT, ...args])).trim();

/** Writes a file in the guest. */
export const put = (path: string, input: string) => run([SCRIPT, "in", "tee", path], { input });

async function smallImage(): Promise<string> {
  const flags = [
    `--build-arg=BASE=${await image("non-pie")}`,
    `--file=${join(import.meta.dirname, "small.Dockerfile")}`,
  ];
  return taggedByContent(await docker("build", "--quiet", "--force-rm", ...flags, APP.folder));
}

/** One of the guest's engines, running, and with an image of the app. */
export class GuestEngine {
  private constructor(
    readonly env: { DOCKER_HOST: string },
    readonly image: string,
  ) {}

  static async start(name: (typeof ENGINES)[number]): Promise<GuestEngine> {
    const [host, image] = await Promise.all([guest("engine", name), smallImage()]);
    await guest("load", name, image);
    return new GuestEngine({ DOCKER_HOST: host }, name.endsWith("podman") ? `localhost/${image}` : image);
  }

  async docker(...args: string[]): Promise<string> {
    return (await run(["docker", ...args], { env: this.env })).trim();
  }

  /** With the longest time limit that the command takes, since the CPU is emulated. */
  podbreak(args: string[]) {
    const timeout = args[0] === "exec" ? "55" : "10m";
    return podbreakJson([...args, "--source", APP.folder, "--timeout", timeout], { env: this.env });
  }

  /** A container that runs as a user with no capability, under limits. */
  async run(command: string[], flags: string[], image = this.image) {
    const name = uniqueName();
    const confined = ["--user=1000:1000", "--cap-drop=ALL", "--memory=500m", "--pids-limit=200"];
    await this.docker("run", "--detach", "--pull=never", `--name=${name}`, ...confined, ...flags, image, ...command);
    return { name, [Symbol.asyncDispose]: async () => void (await this.docker("rm", "--force", name)) };
  }

  /** gunicorn's own time limit for a worker is off, since starting one takes longer here. */
  async serve(...flags: string[]) {
    const command = commandOf({ app: APP, args: ["--timeout", "0"] }, "0.0.0.0", CONTAINER_PORT);
    const container = await this.run(command, [`--publish=127.0.0.1::${CONTAINER_PORT}`, ...flags]);
    const { name } = container;
    const port = (await this.docker("port", name, `${CONTAINER_PORT}`)).split(":").at(-1) ?? "";
    const replica = onSocket(await guest("forward", port));
    return started(
      {
        target: `container/${name}`,
        flags: [],
        source: APP.folder,
        ...traffic(APP.workers, async () => [replica]),
        logs: () => run(["docker", "logs", name], { env: this.env, withStderr: true }),
        stop: container[Symbol.asyncDispose],
      },
      async () => {},
    );
  }
}
