import { existsSync, readFileSync } from "node:fs";
import type { RequestOptions } from "node:https";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { KubeConfig } from "@kubernetes/client-node";
import { parse } from "yaml";
import * as z from "zod";
import { messageOf, PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";

export interface ClusterChoice {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
}

/** Where the cluster is, and who we are to it. */
export interface Cluster {
  context: string;
  server: string;
  namespace: string;
  /** TLS settings, proxy and credentials for one request. It may run a credential plugin. */
  requestOptions(): Promise<RequestOptions>;
}

const NAMESPACE = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

/** Looks where kubectl does: the given file, `KUBECONFIG`, `~/.kube/config`, then the pod's service account. */
export function findCluster(choice: ClusterChoice): Cluster {
  const { config, origin } = loadConfig(choice.kubeconfig);
  const context = choice.context ?? config.currentContext;
  const entry = config.getContextObject(context);
  if (!entry) {
    const contexts = config.contexts.map(({ name }) => name);
    const message = context ? `There is no context "${context}" in ${origin}.` : `No context is current in ${origin}.`;
    throw new PodbreakError("INVALID_ARGUMENT", message, {
      hint:
        contexts.length > 0
          ? `Pass ${mention.setting("context")} with one of: ${contexts.join(", ")}.`
          : "Pass another --kubeconfig.",
      details: { contexts },
    });
  }
  const cluster = config.getCluster(entry.cluster);
  if (!cluster || !/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new PodbreakError("INVALID_ARGUMENT", `Context "${context}" in ${origin} has no usable server address.`, {
      hint: `Give its cluster "${entry.cluster}" a server such as https://HOST:6443, or pass another ${mention.setting("context")}.`,
    });
  }
  const namespace = choice.namespace ?? (entry.namespace?.trim() || "default");
  if (!NAMESPACE.test(namespace)) {
    throw new PodbreakError("INVALID_ARGUMENT", `${JSON.stringify(namespace)} is not the name of a namespace.`, {
      hint: "A namespace's name has up to 63 lower-case letters, digits and hyphens.",
    });
  }

  // The library refuses plain HTTP, as `kubectl proxy` speaks it, unless told to skip TLS checks,
  // and applies the cluster's certificate authority only when there is a user.
  config.loadFromClusterAndUser(
    { ...cluster, skipTLSVerify: cluster.skipTLSVerify || cluster.server.startsWith("http:") },
    config.getUser(entry.user) ?? { name: "anonymous" },
  );
  return {
    context,
    server: cluster.server,
    namespace,
    async requestOptions() {
      const options: RequestOptions = {};
      await config.applyToHTTPSOptions(options).catch((cause: unknown) => {
        throw new PodbreakError("FORBIDDEN", `No credentials for context "${context}": ${messageOf(cause).trim()}`, {
          hint: `Log in again, and check that \`kubectl --context ${context} get pods\` works.`,
          cause,
        });
      });
      // The library makes an agent for each request. Node's own keeps the connection while a target is followed.
      return cluster.proxyUrl ? options : { ...options, agent: undefined };
    },
  };
}

function loadConfig(explicit: string | undefined): { config: KubeConfig; origin: string } {
  const searched = (process.env.KUBECONFIG || join(homedir(), ".kube", "config")).split(delimiter).filter(Boolean);
  const files = explicit === undefined ? searched.filter((file) => existsSync(file)) : [explicit];
  const config = new KubeConfig();
  if (files.length > 0) {
    // The library's own merge fails on a repeated name. As in kubectl the first wins, since a look-up takes the first.
    const parts = files.map(loadFile);
    config.loadFromOptions({
      clusters: parts.flatMap(({ clusters }) => clusters),
      users: parts.flatMap(({ users }) => users),
      contexts: parts.flatMap(({ contexts }) => contexts),
      currentContext: parts.find(({ currentContext }) => currentContext)?.currentContext ?? "",
    });
    return { config, origin: files.join(delimiter) };
  }
  if (process.env.KUBERNETES_SERVICE_HOST && process.env.KUBERNETES_SERVICE_PORT) {
    config.loadFromCluster();
    return { config, origin: "this pod's service account" };
  }
  throw new PodbreakError("RUNTIME_UNREACHABLE", `No cluster is configured: there is no ${searched.join(" or ")}.`, {
    hint: "Pass --kubeconfig, or set KUBECONFIG.",
    retryable: false,
  });
}

const TokenFiles = z.object({
  users: z
    .array(z.object({ name: z.string(), user: z.object({ tokenFile: z.string().optional() }).nullish() }))
    .nullish(),
});

function loadFile(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    const text = readFileSync(file, "utf8");
    const document: unknown = parse(text, { prettyErrors: false, uniqueKeys: false });
    if (document === null) return config;
    const { users } = TokenFiles.parse(document);
    config.loadFromString(text, { onInvalidEntry: "filter" });
    config.makePathsAbsolute(dirname(file));
    // The library does not know kubectl's `tokenFile`.
    config.users = config.users.map((user) => {
      const tokenFile = users?.find(({ name }) => name === user.name)?.user?.tokenFile;
      if (!tokenFile) return user;
      return {
        ...user,
        get token() {
          return readFileSync(resolve(dirname(file), tokenFile), "utf8").trim();
        },
      };
    });
    return config;
  } catch (cause) {
    // A parser's message may go on to quote the file, which holds credentials.
    const reason = cause instanceof z.ZodError ? "it is not a kubeconfig" : messageOf(cause).split("\n")[0];
    throw new PodbreakError("INVALID_ARGUMENT", `Cannot use ${file}: ${reason}.`, {
      hint: "Pass a kubeconfig that kubectl accepts.",
    });
  }
}
