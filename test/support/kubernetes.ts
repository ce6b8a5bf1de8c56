import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { run } from "./command.js";
import { inLab, LAB, REPOSITORY } from "./lab.js";
import type { Lack } from "./requirements.js";
import { uniqueName } from "./services/shape.js";

/** The only cluster that tests touch. The user's own kubeconfig is never read. */
export const TEST_KUBECONFIG = process.env.PODBREAK_TEST_KUBECONFIG ?? "";

export const clusterLack: Lack =
  TEST_KUBECONFIG && inLab
    ? undefined
    : "no cluster was given: start test/lab/lab, which sets PODBREAK_TEST_KUBECONFIG";

export interface Namespace extends AsyncDisposable {
  name: string;
  /** Runs kubectl here as the administrator, and gives its stdout. */
  kubectl(...args: string[]): Promise<string>;
  apply(...objects: object[]): Promise<void>;
  /** Waits until a JSONPath of the object, such as `.status.phase`, has the value. */
  until(object: string, path: string, value: string): Promise<void>;
  /** Makes a service account with the Role, and gives the path of a kubeconfig that has nothing else. */
  account(role: Role): Promise<string>;
  remove(): Promise<void>;
}

export interface Role {
  rules: { apiGroups: string[]; resources: string[]; verbs: string[] }[];
}

/** The objects in a file of `k8s/`. */
export async function manifest(file: string) {
  return parseAllDocuments(await readFile(join(REPOSITORY, "k8s", file), "utf8")).map((document) => document.toJS());
}

export const shippedRole = async (name: "plan" | "debug"): Promise<Role> => (await manifest(`roles/${name}.yaml`))[0];

/** Copies an image from the engine to the node, and gives its name back. */
export async function onNode(image: string): Promise<string> {
  await run([LAB, "load", image]);
  return image;
}

export const eventually = <Value>(check: () => Value | Promise<Value>) =>
  vi.waitFor(check, { timeout: 80_000, interval: 200 });

export async function createNamespace(podSecurity: "privileged" | "baseline" | "restricted"): Promise<Namespace> {
  const name = uniqueName();
  const folder = await mkdtemp(join(tmpdir(), `${name}-`));
  const prefix = ["kubectl", "--kubeconfig", TEST_KUBECONFIG, "--cache-dir", folder, "--namespace", name];
  const kubectl = (...args: string[]) => run([...prefix, ...args]);
  const apply = async (...items: object[]) => {
    const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    await run([...prefix, "apply", "--server-side", "--validate=strict", "--filename", "-"], { input });
  };
  const remove = async () => {
    await kubectl("delete", "namespace", name, "--wait=false", "--ignore-not-found");
    await rm(folder, { recursive: true, force: true });
  };

  async function account({ rules }: Role): Promise<string> {
    const metadata = { name: uniqueName() };
    const apiGroup = "rbac.authorization.k8s.io";
    const subjects = [{ kind: "ServiceAccount", namespace: name, ...metadata }];
    await apply(
      { apiVersion: "v1", kind: "ServiceAccount", metadata },
      { apiVersion: `${apiGroup}/v1`, kind: "Role", metadata, rules },
      {
        apiVersion: `${apiGroup}/v1`,
        kind: "RoleBinding",
        metadata,
        subjects,
        roleRef: { apiGroup, kind: "Role", ...metadata },
      },
    );
    const { clusters } = parse(await readFile(TEST_KUBECONFIG, "utf8"));
    const token = (await kubectl("create", "token", metadata.name)).trim();
    const file = join(folder, `${metadata.name}.json`);
    await writeFile(
      file,
      JSON.stringify({
        apiVersion: "v1",
        kind: "Config",
        clusters,
        users: [{ ...metadata, user: { token } }],
        contexts: [{ name: "account", context: { cluster: clusters[0].name, user: metadata.name, namespace: name } }],
        "current-context": "account",
      }),
    );
    return file;
  }

  const labels = { "pod-security.kubernetes.io/enforce": podSecurity };
  // No pod is admitted before the default account exists, and the controller that makes it may be slow.
  await apply(
    { apiVersion: "v1", kind: "Namespace", metadata: { name, labels } },
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" } },
  );
  return {
    name,
    kubectl,
    apply,
    until: async (object, path, value) => {
      await kubectl("wait", object, "--for=create", `--for=jsonpath={${path}}=${value}`, "--timeout=80s");
    },
    account,
    remove,
    [Symbol.asyncDispose]: remove,
  };
}
