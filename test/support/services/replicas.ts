import { LABELS } from "../../../src/runtime/docker/compose.js";
import { type ContainerOptions, type ContainerService, publishedReplica, startContainer } from "./container.js";
import { traffic } from "./http.js";
import { type Service, started, uniqueName } from "./shape.js";

/** Containers of any app, with the labels that make them replicas of one Compose service. */
export async function startReplicas(options: ContainerOptions, count: number): Promise<Service> {
  const project = uniqueName();
  const labels = { [LABELS.project]: project, [LABELS.service]: "api", [LABELS.oneOff]: "False" };
  const runFlags = [
    ...(options.runFlags ?? []),
    ...Object.entries(labels).map((label) => `--label=${label.join("=")}`),
  ];
  const replicas: ContainerService[] = [];
  return started(
    {
      target: `compose/${project}/api`,
      flags: [],
      source: options.app.folder,
      ...traffic(options.app.workers, () => Promise.all(replicas.map(({ name }) => publishedReplica(name)))),
      logs: async () => (await Promise.all(replicas.map(({ logs }) => logs()))).join(""),
      stop: async () => void (await Promise.all(replicas.map(({ stop }) => stop()))),
    },
    async () => {
      while (replicas.length < count) replicas.push(await startContainer({ ...options, runFlags }));
    },
  );
}
