import { namesCluster, partsOf, type Runtime } from "../runtime.js";
import type { DockerTarget } from "./target.js";

/** Docker, Podman and Compose. */
export const docker: Runtime<DockerTarget> = {
  name: "docker",
  forms: [
    { usage: "NAME, container/NAME", meaning: "a Docker container; NAME may also be a Compose service" },
    { usage: "compose/[PROJECT/]SERVICE", meaning: "every replica of a Compose service" },
  ],
  kinds: [],
  isDefault: (scope) => !namesCluster(scope),

  parse(text, scope) {
    const [prefix, name, service, ...rest] = partsOf(text);
    if (prefix === undefined || rest.length > 0) return undefined;
    if (name === undefined) return namesCluster(scope) ? undefined : { kind: "name", name: prefix };
    if (prefix === "compose") {
      return service ? { kind: "compose", project: name, service } : { kind: "compose", service: name };
    }
    return prefix === "container" && service === undefined ? { kind: "container", name } : undefined;
  },

  spell: (target) =>
    target.kind === "compose"
      ? ["compose", target.project, target.service].filter(Boolean).join("/")
      : `container/${target.name}`,

  // The start of a container's id serves as a name too, so a policy must judge the container that the name resolves to.
  instanceNames(target) {
    if (target.kind === "compose") return undefined;
    return ({ id, name }) => {
      const isService = target.kind === "name" && name !== target.name && !id.startsWith(target.name);
      return [`container/${name}`, ...(isService ? [`compose/${target.name}`] : [])];
    };
  },

  identify: async () => ({ engine: (await import("./endpoint.js")).findEndpoint().url }),
  connect: async ({ folder, patienceS }) => (await import("./client.js")).dockerClient(folder, patienceS),
  doctor: { found: (count) => `the engine answers, and has ${count} containers` },
};
