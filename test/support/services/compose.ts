import { join } from "node:path";
import { linesOf, run } from "../command.js";
import { composeCommand, docker, image } from "../docker.js";
import { REPOSITORY } from "../lab.js";
import { APPS } from "./apps.js";
import { publishedReplica } from "./container.js";
import { traffic } from "./http.js";
import { type Service, started, uniqueName } from "./shape.js";

export interface ComposeService extends Service {
  project: string;
  /** Runs Compose on the project, and gives its stdout. */
  compose(...args: string[]): Promise<string>;
  /** The names of the replicas. */
  containers(): Promise<string[]>;
  /** Returns once every worker answers. */
  scale(replicas: number): Promise<void>;
}

/** The sample shop from `compose/compose.yaml`, as a project of its own. Its checkout is the whole repository. */
export async function startCompose({ replicas = 1 } = {}): Promise<ComposeService> {
  const project = uniqueName();
  const env = { SHOP_BASE_IMAGE: await image("shared"), SHOP_PORT: "" };
  const prefix = [...(composeCommand() ?? []), "-p", project, "-f", join(REPOSITORY, "compose/compose.yaml")];
  const compose = (...args: string[]) => run([...prefix, ...args], { env });
  const up = (count: number) => compose("up", "--detach", "--no-recreate", "--timeout", "1", "--scale", `api=${count}`);
  const ofProject = `--filter=label=com.docker.compose.project=${project}`;
  const containers = async () => linesOf(await docker("ps", "--all", "--format={{.Names}}", ofProject)).sort();
  const { get, ready } = traffic(APPS.shop.workers, async () =>
    Promise.all((await containers()).map(publishedReplica)),
  );
  return started(
    {
      project,
      target: `compose/${project}/api`,
      flags: [],
      source: REPOSITORY,
      get,
      ready,
      compose,
      containers,
      async scale(count: number) {
        await up(count);
        await ready();
      },
      logs: () => run([...prefix, "logs", "--no-color", "--no-log-prefix"], { env, withStderr: true }),
      async stop() {
        await compose("down", "--timeout", "0");
        await docker("rmi", "--no-prune", `${project}-api`);
      },
    },
    () => up(replicas),
  );
}
