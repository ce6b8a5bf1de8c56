import { run } from "../command.js";
import { docker, type ImageKind, image } from "../docker.js";
import { inLab } from "../lab.js";
import { type AppOptions, commandOf } from "./apps.js";
import { insideLab, onLoopback, type Replica, traffic } from "./http.js";
import { type Service, started, uniqueName } from "./shape.js";

export const CONTAINER_PORT = 8000;

export interface ImageOptions extends AppOptions {
  /** `static` by default. */
  image?: ImageKind;
  /** Where the app's folder is copied to. `/app` by default. */
  path?: string;
  /** More Dockerfile instructions, run as root after the copy. `WORKDIR` is the copy. */
  dockerfile?: readonly string[];
}

export interface ContainerOptions extends ImageOptions {
  /** `1000:1000` by default. */
  user?: string;
  /** The capabilities that it keeps: none by default. `default` leaves the engine's set. */
  caps?: readonly string[] | "default";
  tty?: boolean;
  readOnly?: boolean;
  /** Any other flags of `docker run`. */
  runFlags?: readonly string[];
}

export interface ContainerService extends Service {
  name: string;
  /** Runs a program in the container, and gives its stdout. */
  exec(...command: string[]): Promise<string>;
}

/** Builds an image that holds the app. */
export async function appImage({ app, image: kind, path = "/app", dockerfile = [] }: ImageOptions): Promise<string> {
  const input = [`FROM ${await image(kind)}`, `COPY . ${path}`, `WORKDIR ${path}`, ...dockerfile].join("\n");
  return taggedByContent(await run(["docker", "build", "--quiet", "--force-rm", "--file", "-", app.folder], { input }));
}

/** Tags a built image by its id, so that a node never mistakes an older build for it. */
export async function taggedByContent(buildOutput: string): Promise<string> {
  const id = buildOutput.trim();
  const name = `podbreak-test/app:${id.slice(-12)}`;
  await docker("tag", id, name);
  return name;
}

/** Fails if the container is not running. */
export async function publishedReplica(container: string): Promise<Replica> {
  const port = Number((await docker("port", container, `${CONTAINER_PORT}`)).trim().split(":").at(-1));
  return inLab ? insideLab("127.0.0.1", port) : onLoopback(port);
}

export async function startContainer(options: ContainerOptions): Promise<ContainerService> {
  const { app, user = "1000:1000", caps = [], env = {}, runFlags = [] } = options;
  const name = uniqueName();
  const flags = [
    `--name=${name}`,
    `--user=${user}`,
    ...(app.workers > 0 ? [`--publish=127.0.0.1::${CONTAINER_PORT}`] : []),
    ...(caps === "default" ? [] : ["--cap-drop=ALL", ...caps.map((cap) => `--cap-add=${cap}`)]),
    ...(options.tty ? ["--tty"] : []),
    ...(options.readOnly ? ["--read-only"] : []),
    ...Object.entries({ PYTHONUNBUFFERED: "1", ...env }).map(([key, value]) => `--env=${key}=${value}`),
    ...runFlags,
  ];
  const imageName = await appImage(options);
  return started(
    {
      name,
      target: `container/${name}`,
      flags: [],
      source: app.folder,
      ...traffic(app.workers, async () => [await publishedReplica(name)]),
      exec: (...command: string[]) => docker("exec", name, ...command),
      logs: () => run(["docker", "logs", name], { withStderr: true }),
      stop: async () => void (await docker("rm", "--force", "--volumes", name)),
    },
    () => docker("run", "--detach", ...flags, imageName, ...commandOf(options, "0.0.0.0", CONTAINER_PORT)),
  );
}
