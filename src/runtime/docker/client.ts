import type { ContainerInfo } from "dockerode";
import { hasCode, PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import { closest } from "../../spelling.js";
import type { Instance } from "../instance.js";
import { looksLikePython } from "../python-signs.js";
import type { Listing, RuntimeClient } from "../runtime.js";
import { chooseProject, isReplica, LABELS } from "./compose.js";
import { HELPER_LABEL } from "./create.js";
import { Engine } from "./engine.js";
import { containerInstance } from "./instance.js";
import type { DockerTarget } from "./target.js";

/** Docker and Compose. `folder` chooses among Compose projects that have a service of the same name. */
export function dockerClient(folder: string, patienceS?: number): RuntimeClient<DockerTarget> {
  let engine: Engine | undefined;
  /** A bare service name keeps meaning the project that it first meant. */
  const projects = new Map<string, string | undefined>();

  async function connect(signal: AbortSignal): Promise<{ engine: Engine; containers: ContainerInfo[] }> {
    engine ??= await Engine.connect(signal, patienceS);
    const all = await engine.ask((docker) => docker.listContainers({ all: true }), signal);
    const containers = all
      .map((each) => ({ ...each, Labels: each.Labels ?? {} }))
      .filter(({ Labels }) => !(HELPER_LABEL in Labels));
    return {
      engine,
      containers: containers.sort((a, b) => nameOf(a).localeCompare(nameOf(b), "en", { numeric: true })),
    };
  }

  function replicasOf(containers: ContainerInfo[], service: string, project = projects.get(service)): ContainerInfo[] {
    const replicas = containers.filter((each) => isReplica(each) && each.Labels[LABELS.service] === service);
    const chosen = project
      ? replicas.filter(({ Labels }) => Labels[LABELS.project] === project)
      : chooseProject(replicas, folder);
    projects.set(service, project ?? chosen[0]?.Labels[LABELS.project]);
    return chosen;
  }

  function select(containers: ContainerInfo[], target: DockerTarget): ContainerInfo[] {
    if (target.kind === "compose") return replicasOf(containers, target.service, target.project);
    const named = containers.filter((container) => nameOf(container) === target.name);
    if (named.length > 0) return named;
    // A service such as `db` must win over a container whose id happens to start so.
    const replicas = target.kind === "name" ? replicasOf(containers, target.name) : [];
    return replicas.length > 0 ? replicas : byIdPrefix(containers, target.name);
  }

  return {
    async list(signal) {
      const { engine, containers } = await connect(signal);
      // A listing has no environment, which is where an image says that it is Python's.
      const instances = await instancesOf(engine, containers, signal);
      const python = new Set(instances.filter(({ config }) => looksLikePython(config)).map(({ name }) => name));
      return containers.map((container) => listingOf(container, python.has(nameOf(container))));
    },

    async resolve(target, signal) {
      const { engine, containers } = await connect(signal);
      const instances = await instancesOf(engine, select(containers, target), signal);
      if (instances.length === 0) throw notFound(target, containers);
      return instances;
    },
  };
}

/** Leaves out a container that has been removed since the listing. */
async function instancesOf(engine: Engine, containers: ContainerInfo[], signal: AbortSignal): Promise<Instance[]> {
  const each = containers.map(async ({ Id }) => {
    try {
      return [await containerInstance(engine, await engine.inspect(Id, signal))];
    } catch (error) {
      if (hasCode(error, "TARGET_NOT_FOUND")) return [];
      throw error;
    }
  });
  return (await Promise.all(each)).flat();
}

function nameOf(container: ContainerInfo): string {
  // A legacy link adds names such as /web/db.
  return (container.Names?.find((name) => name.lastIndexOf("/") === 0) ?? `/${container.Id}`).slice(1);
}

function targetOf(container: ContainerInfo): string {
  const { Labels } = container;
  return isReplica(container)
    ? `compose/${Labels[LABELS.project]}/${Labels[LABELS.service]}`
    : `container/${nameOf(container)}`;
}

function byIdPrefix(containers: ContainerInfo[], prefix: string): ContainerInfo[] {
  const matches = containers.filter(({ Id }) => Id.startsWith(prefix));
  if (matches.length <= 1) return matches;
  const candidates = matches.map(nameOf);
  throw new PodbreakError("AMBIGUOUS_TARGET", `The ids of ${matches.length} containers start with ${prefix}.`, {
    hint: `Name one of ${candidates.join(", ")}.`,
    details: { candidates },
  });
}

function listingOf(container: ContainerInfo, isPython: boolean): Listing {
  const ports = (container.Ports ?? []).map(
    ({ IP, PublicPort, PrivatePort, Type }) => `${PublicPort ? `${IP}:${PublicPort}->` : ""}${PrivatePort}/${Type}`,
  );
  return {
    id: container.Id.slice(0, 12),
    name: nameOf(container),
    image: container.Image,
    status: container.Status,
    ports: ports.sort().join(", "),
    target: targetOf(container),
    service: isReplica(container) ? container.Labels[LABELS.service] : undefined,
    looksLikePython: isPython,
  };
}

function notFound(target: DockerTarget, containers: ContainerInfo[]): PodbreakError {
  const wanted = target.kind === "compose" ? target.service : target.name;
  const byName = new Map<string, string>();
  for (const container of containers) {
    byName.set(nameOf(container), `container/${nameOf(container)}`);
    if (isReplica(container)) byName.set(container.Labels[LABELS.service] ?? "", targetOf(container));
  }
  const suggestion = byName.get(closest(wanted, [...byName.keys()]) ?? "");
  return new PodbreakError("TARGET_NOT_FOUND", `No ${nounFor(target)} is named ${wanted}.`, {
    hint: suggestion
      ? `Did you mean ${suggestion}?`
      : `${mention.operation("list_containers")} lists the targets. For a pod, pass ${mention.setting("namespace")}.`,
  });
}

function nounFor(target: DockerTarget): string {
  if (target.kind !== "compose") return target.kind === "name" ? "container or Compose service" : "container";
  return target.project ? `service of the Compose project ${target.project}` : "Compose service";
}
