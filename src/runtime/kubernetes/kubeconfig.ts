import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import { type ClusterEntry, Kubeconfig, type UserEntry, unusable } from "./kubeconfig-file.js";

export interface ClusterChoice {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
}

/** Where the cluster is, and who we are to it. */
export interface Cluster {
  context: string;
  /** With any path before the API's own, and with no password and no slash at the end. */
  server: string;
  namespace: string;
  entry: ClusterEntry;
  user: UserEntry;
  /** The user as the files have it now. Undefined if they cannot be read, or the context leads elsewhere. */
  rereadUser(): UserEntry | undefined;
  /** Keeps new settings of the user's `auth-provider`, for kubectl too. */
  saveProvider(settings: Record<string, string>): void;
}

const NAMESPACE = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const IN_CLUSTER = "inClusterContext";

/**
 * Looks where kubectl does: the given file, `KUBECONFIG`, `~/.kube/config`, then the pod's service account. The files
 * are read by client-go's rules, so that the user is always kubectl's.
 */
export function findCluster(choice: ClusterChoice): Cluster {
  const { config, origin } = loadConfig(choice);
  const context = choice.context || config.currentContext;
  const names = context === undefined ? undefined : config.context(context);
  if (context === undefined || !names) throw noContext(context, config.contextNames, origin);

  const entry = config.cluster(names.cluster);
  const url = serverOf(entry);
  if (!url) {
    throw new PodbreakError("INVALID_ARGUMENT", `Context "${context}" in ${origin} has no usable server address.`, {
      hint: `Give its cluster "${names.cluster}" a server such as https://HOST:6443, or pass another ${mention.setting("context")}.`,
    });
  }
  const namespace = choice.namespace || names.namespace?.trim() || podNamespace() || "default";
  if (!NAMESPACE.test(namespace)) {
    throw new PodbreakError("INVALID_ARGUMENT", `${JSON.stringify(namespace)} is not the name of a namespace.`, {
      hint: "A namespace's name has up to 63 lower-case letters, digits and hyphens.",
    });
  }
  const user = config.user(names.user);
  const conflict = conflictIn(entry, user);
  if (conflict) throw unusable(origin, `context "${context}" has ${conflict}`);

  const server = `${url.origin}${url.pathname.replace(/\/+$/, "")}`;
  return {
    context,
    server,
    namespace,
    entry,
    user,
    rereadUser() {
      try {
        const now = findCluster({ ...choice, context });
        return now.server === server ? now.user : undefined;
      } catch {
        return undefined;
      }
    },
    saveProvider: (settings) => config.saveProvider(names.user, settings),
  };
}

function noContext(context: string | undefined, contexts: string[], origin: string): PodbreakError {
  const message = context ? `There is no context "${context}" in ${origin}.` : `No context is current in ${origin}.`;
  return new PodbreakError("INVALID_ARGUMENT", message, {
    hint:
      contexts.length > 0
        ? `Pass ${mention.setting("context")} with one of: ${contexts.join(", ")}.`
        : "Pass another --kubeconfig.",
    details: { contexts },
  });
}

/** kubectl takes a bare `HOST:PORT` for plain HTTP. */
function serverOf({ server = "" }: ClusterEntry): URL | undefined {
  const text = server.includes("://") ? server : `http://${server}`;
  return /^https?:/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
}

/**
 * Names a combination of settings that kubectl refuses too. A guess could pick the wrong user, or trust the wrong
 * server.
 */
function conflictIn(cluster: ClusterEntry, user: UserEntry): string | undefined {
  const hasAuthority = cluster["certificate-authority"] || cluster["certificate-authority-data"];
  const hasCertificate = user["client-certificate"] || user["client-certificate-data"];
  const qualifiesAs = user["as-uid"] || user["as-groups"].length > 0 || Object.keys(user["as-user-extra"] ?? {})[0];
  if (hasAuthority && cluster["insecure-skip-tls-verify"])
    return "both a certificate authority and insecure-skip-tls-verify";
  if (hasCertificate && !user["client-key"] && !user["client-key-data"]) return "a client certificate but no key";
  if ((user.token || user.tokenFile) && user.username) return "both a token and a username";
  if (user.exec && user["auth-provider"]) return "both exec and auth-provider";
  return qualifiesAs && !user.as ? "as-uid, as-groups or as-user-extra without as" : undefined;
}

function loadConfig({ kubeconfig, context }: ClusterChoice): { config: Kubeconfig; origin: string } {
  const searched = (process.env.KUBECONFIG || join(homedir(), ".kube", "config")).split(delimiter).filter(Boolean);
  const files = kubeconfig ? [kubeconfig] : searched.filter((file) => existsSync(file));
  const config = Kubeconfig.read(files);
  const choosesNone = !config.currentContext && (!context || context === IN_CLUSTER);
  const inCluster = files.length === 0 || (choosesNone && !kubeconfig) ? serviceAccount() : undefined;
  if (inCluster) return { config: inCluster, origin: "this pod's service account" };
  if (files.length > 0) return { config, origin: files.join(delimiter) };
  throw new PodbreakError("RUNTIME_UNREACHABLE", `No cluster is configured: there is no ${searched.join(" or ")}.`, {
    hint: "Pass --kubeconfig, or set KUBECONFIG.",
    retryable: false,
  });
}

function serviceAccount(): Kubeconfig | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!host || !port) return undefined;
  const name = IN_CLUSTER;
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  const content = {
    "current-context": name,
    contexts: [{ name, context: { cluster: name, user: name } }],
    clusters: [{ name, cluster: { server, "certificate-authority": "ca.crt" } }],
    users: [{ name, user: { tokenFile: "token" } }],
  };
  return new Kubeconfig([{ file: join(SERVICE_ACCOUNT, "token"), content }]);
}

/** In a pod, kubectl takes the pod's namespace for any context that names none. */
function podNamespace(): string | undefined {
  if (!serviceAccount() || !existsSync(join(SERVICE_ACCOUNT, "token"))) return undefined;
  const file = join(SERVICE_ACCOUNT, "namespace");
  return process.env.POD_NAMESPACE || (existsSync(file) ? readFileSync(file, "utf8").trim() : undefined);
}
