import type { Instance } from "./instance.js";

/**
 * A kind of place where services run. `Parsed` is its own reading of a target. Every runtime is loaded at start-up,
 * so its client library, which takes hundreds of milliseconds to load, is imported only by `connect`.
 */
export interface Runtime<Parsed = unknown> {
  readonly name: string;
  /** How its targets are written, for help and hints. */
  readonly forms: readonly { usage: string; meaning?: string }[];
  /** The word that asks for its listing, then any short forms of that. */
  readonly kinds: readonly string[];
  /** Whether it is the one to list when no kind is asked for. */
  isDefault(scope: Scope): boolean;
  /** Undefined if the text is not one of its targets. No two runtimes take the same text in the same scope. */
  parse(text: string, scope: Scope): Parsed | undefined;
  /** One spelling for all the ways to write a target. A policy's patterns are matched against it. */
  spell(target: Parsed): string;
  /**
   * For a target whose spelling does not say which instances it means: gives the names of one of those instances, of
   * which a policy must allow one.
   */
  instanceNames?(target: Parsed): ((instance: Instance) => string[]) | undefined;
  /** The context and namespace in effect, for a runtime that has them. */
  cluster?(scope: Scope): Promise<ClusterNames>;
  /** Which engine or cluster the scope and the environment choose. It contacts nothing. */
  identify?(scope: Scope): Promise<RuntimeIdentity>;
  connect(scope: Scope): Promise<RuntimeClient<Parsed>>;
  /** For `podbreak doctor`: why the check is skipped, and what to say of a listing that worked. */
  readonly doctor?: { skip?(scope: Scope): string | undefined; found(count: number): string };
}

/** Finds what can be debugged. Every method fails with a coded error, and no client library's type leaves it. */
export interface RuntimeClient<Parsed> {
  list(signal: AbortSignal): Promise<Listing[]>;
  /**
   * Every replica of the target in a stable order, running or not; never empty. It is called about once a second
   * while a session follows the target, so it must stay cheap.
   */
  resolve(target: Parsed, signal: AbortSignal): Promise<Instance[]>;
}

/** Where to look for targets. */
export interface Scope {
  /** Compose's default project is the one in this folder. */
  folder: string;
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  allNamespaces?: boolean;
  /** The container in a pod. */
  container?: string;
  /** Which runtime to list: one of its `kinds`. */
  kind?: string;
  /** Lengthens the seconds that an engine or a cluster may take to answer. */
  patienceS?: number;
}

/** Such as a Docker engine's address, or a cluster's context, server and namespace. */
export type RuntimeIdentity = Record<string, string>;

export interface ClusterNames {
  context: string;
  /** `*` for all of them. */
  namespace: string;
}

/** A row of `podbreak get`. */
export interface Listing {
  id: string;
  name: string;
  image: string;
  status: string;
  ports: string;
  /** What to pass as a target, such as `compose/api` or `pod/api-5d9c`. */
  target: string;
  /** The Compose service, or the workload that owns the pod. */
  service?: string;
  namespace?: string;
  /** Whether the image, command or environment suggests Python. A guess: nothing is run to check it. */
  looksLikePython: boolean;
}

/**
 * Whether the scope has any Kubernetes option. Only then does a bare name mean a pod, so a typo never reaches a
 * cluster.
 */
export function namesCluster({ kubeconfig, context, namespace, allNamespaces }: Scope): boolean {
  return Boolean(kubeconfig || context || namespace || allNamespaces);
}

/** The names between a target's slashes. It is empty if any of them is not a name. */
export function partsOf(text: string): string[] {
  const parts = text.split("/");
  return parts.every((part) => /^[A-Za-z0-9][\w.-]*$/.test(part)) ? parts : [];
}
