import { readFile } from "node:fs/promises";
import { dirname, isAbsolute, relative, resolve } from "node:path";
import * as z from "zod";
import { PodbreakError } from "../../errors.js";

export const LABELS = {
  project: "com.docker.compose.project",
  service: "com.docker.compose.service",
  folder: "com.docker.compose.project.working_dir",
  files: "com.docker.compose.project.config_files",
  oneOff: "com.docker.compose.oneoff",
  podmanCompose: "io.podman.compose.config-hash",
} as const;

type Labels = Readonly<Record<string, string>>;

/**
 * An image that Compose built passes its project and service labels on to any container, but never `oneOff`.
 * podman-compose sets no `oneOff`, so a container of `podman-compose run` is recognised by its generated name.
 */
export function isReplica({ Labels, Names }: { Labels: Labels; Names?: string[] }): boolean {
  if (LABELS.oneOff in Labels) return Labels[LABELS.oneOff] === "False";
  const oneOffName = `/${Labels[LABELS.project]}_${Labels[LABELS.service]}_tmp`;
  return LABELS.podmanCompose in Labels && !Names?.some((name) => name.replace(/\d+$/, "") === oneOffName);
}

/** The replicas of one project: the one in the folder, else the only one, else the only one that is running. */
export function chooseProject<Container extends { Labels: Labels; State: string }>(
  replicas: Container[],
  folder: string,
): Container[] {
  const projectsOf = (some: Container[]) => [...new Set(some.map(({ Labels }) => Labels[LABELS.project]))];
  const preferences: ((container: Container) => boolean)[] = [
    ({ Labels }) => Labels[LABELS.project] === process.env.COMPOSE_PROJECT_NAME,
    ({ Labels }) => Labels[LABELS.folder] === folder,
    ({ Labels }) => areNested(Labels[LABELS.folder], folder),
    ({ State }) => State === "running",
  ];
  let remaining = replicas;
  for (const prefers of preferences) {
    if (remaining.some(prefers)) remaining = remaining.filter(prefers);
  }
  const projects = projectsOf(remaining);
  if (projects.length <= 1) return replicas.filter(({ Labels }) => Labels[LABELS.project] === projects[0]);
  const service = remaining[0]?.Labels[LABELS.service];
  const candidates = projects.map((project) => `compose/${project}/${service}`).sort();
  throw new PodbreakError("AMBIGUOUS_TARGET", `${projects.length} Compose projects have a service named ${service}.`, {
    hint: `Name one of ${candidates.join(", ")}.`,
    details: { candidates },
  });
}

function areNested(one: string | undefined, other: string): boolean {
  const isBelow = (path: string) => !path.startsWith("..") && !isAbsolute(path);
  return one !== undefined && (isBelow(relative(one, other)) || isBelow(relative(other, one)));
}

const Build = z.union([z.string(), z.object({ context: z.string().default(".") }).transform(({ context }) => context)]);
const ComposeFile = z.object({ services: z.record(z.string(), z.object({ build: Build.optional() }).catch({})) });

const contexts = new Map<string, Promise<string | undefined>>();

/** The service's build context, if its Compose files are on this machine. */
export function buildContextOf(labels: Labels): Promise<string | undefined> {
  // podman-compose gives the files as they were typed, which is mostly by their names in the project's folder.
  const files = labels[LABELS.files]?.split(",").map((file) => resolve(labels[LABELS.folder] ?? "", file)) ?? [];
  const service = labels[LABELS.service] ?? "";
  const key = [service, ...files].join("\0");
  const context = contexts.get(key) ?? readBuildContext(files, service);
  contexts.set(key, context);
  return context;
}

async function readBuildContext(files: string[], service: string): Promise<string | undefined> {
  for (const file of files.toReversed()) {
    try {
      const text = await readFile(file, "utf8");
      const { parse } = (await import("yaml")).default;
      const build = ComposeFile.parse(parse(text, { merge: true, logLevel: "silent" })).services[service]?.build;
      if (build !== undefined) return resolve(dirname(files[0] ?? file), build);
    } catch {
      // A file that cannot be read is passed over, since the context is only a hint for the path mappings.
    }
  }
  return undefined;
}
