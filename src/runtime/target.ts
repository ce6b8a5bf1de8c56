import { PodbreakError } from "../errors.js";

export type DockerTarget =
  | { kind: "name"; name: string }
  | { kind: "container"; name: string }
  | { kind: "compose"; project?: string; service: string };

export type KubernetesResource = "pod" | "deployment" | "statefulset" | "daemonset" | "replicaset" | "job" | "service";

export type KubernetesTarget =
  { kind: "resource"; resource: KubernetesResource; name: string } | { kind: "selector"; selector: string };

export type LocalTarget = { kind: "pid"; pid: number };

/** A debugpy that is already listening. */
export type TcpTarget = { kind: "tcp"; host: string; port: number };

export type Target = DockerTarget | KubernetesTarget | LocalTarget | TcpTarget;

/** kubectl's spellings of each resource. */
const SPELLINGS: Record<KubernetesResource, readonly string[]> = {
  pod: ["po", "pod", "pods"],
  deployment: ["deploy", "deployment", "deployments"],
  statefulset: ["sts", "statefulset", "statefulsets"],
  daemonset: ["ds", "daemonset", "daemonsets"],
  replicaset: ["rs", "replicaset", "replicasets"],
  job: ["job", "jobs"],
  service: ["svc", "service", "services"],
};

const NAME = /^[A-Za-z0-9][\w.-]*$/;
const FORMS =
  "NAME, container/NAME, compose/[PROJECT/]SERVICE, pod/NAME, deploy/NAME, -l SELECTOR, pid/N or tcp/HOST:PORT";

/** Parses a target. A bare name means a pod only when `inCluster`, so that a typo never reaches a cluster. */
export function parseTarget(text: string, inCluster = false): Target {
  const selector = /^(?:-l|--selector)[ =]\s*(\S.*)$/.exec(text)?.[1];
  if (selector) return { kind: "selector", selector };
  if (text.startsWith("tcp/")) return tcpTarget(text);

  const parts = text.split("/");
  const [prefix = "", name, service] = parts;
  if (parts.length > 3 || !parts.every((part) => NAME.test(part))) throw notATarget(text);
  if (name === undefined) {
    return inCluster ? { kind: "resource", resource: "pod", name: prefix } : { kind: "name", name: prefix };
  }
  if (prefix === "compose")
    return service ? { kind: "compose", project: name, service } : { kind: "compose", service: name };
  if (service !== undefined) throw notATarget(text);
  if (prefix === "container") return { kind: "container", name };
  if (prefix === "pid" && /^[1-9]\d{0,8}$/.test(name)) return { kind: "pid", pid: Number(name) };

  const resource = resourceSpelt(prefix);
  if (resource) return { kind: "resource", resource, name };
  throw notATarget(text);
}

/** The target for an address. An IPv6 host goes in brackets. */
export function addressTarget(host: string, port: number): string {
  return `tcp/${host.includes(":") ? `[${host}]` : host}:${port}`;
}

function tcpTarget(text: string): TcpTarget {
  const [, name, ipv6, digits] = /^tcp\/(?:(\w[\w.-]*)|\[([\da-f:.]+)\]):(\d{1,5})$/i.exec(text) ?? [];
  const [host, port] = [name ?? ipv6, Number(digits)];
  if (host === undefined || port < 1 || port > 65535) throw notATarget(text);
  return { kind: "tcp", host, port };
}

/** Takes `deploy`, `Deployment` and `deployments.v1.apps` alike. */
function resourceSpelt(prefix: string): KubernetesResource | undefined {
  const word = prefix.toLowerCase().replace(/(\.v1)?\.(apps|batch)$/, "");
  // Object.keys loses the key type.
  return (Object.keys(SPELLINGS) as KubernetesResource[]).find((resource) => SPELLINGS[resource].includes(word));
}

function notATarget(text: string): PodbreakError {
  return new PodbreakError("INVALID_ARGUMENT", `${JSON.stringify(text)} is not a target.`, {
    hint: `Use ${FORMS}. \`podbreak get\` lists targets.`,
  });
}
