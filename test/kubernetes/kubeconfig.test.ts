import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll, afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { parse } from "yaml";
import { kubernetesClient } from "../../src/runtime/kubernetes/client.js";
import { findCluster } from "../../src/runtime/kubernetes/kubeconfig.js";
import { clusterLack, TEST_KUBECONFIG } from "../support/kubernetes.js";
import { describeUnless } from "../support/requirements.js";
import { freePort } from "../support/services/local.js";
import { signal } from "./objects.js";

const folder = mkdtempSync(join(tmpdir(), "podbreak-test-"));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

let files = 0;
function file(text: string) {
  const path = join(folder, `file-${files++}`);
  writeFileSync(path, text);
  return path;
}

function kubeconfig(cluster, { name = "test", user = {}, namespace = undefined, current = name } = {}) {
  const contexts = [{ name, context: { cluster: name, user: name, namespace } }];
  return file(
    JSON.stringify({ clusters: [{ name, cluster }], users: [{ name, user }], contexts, "current-context": current }),
  );
}

const list = (path: string, limit = signal) => kubernetesClient({ kubeconfig: path }).list(limit);

async function portOf(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

describe("finding the cluster", () => {
  const a = kubeconfig({ server: "https://a.test" }, { name: "a", namespace: "team-a" });
  const b = kubeconfig({ server: "https://b.test" }, { name: "b" });

  it("merges the files of KUBECONFIG as kubectl does: the first wins, and missing or empty ones are skipped", () => {
    const otherA = kubeconfig({ server: "https://other.test" }, { name: "a" });
    vi.stubEnv("KUBECONFIG", [join(folder, "missing"), file(""), a, otherA, b].join(delimiter));
    expect(findCluster({})).toMatchObject({ context: "a", server: "https://a.test", namespace: "team-a" });
    expect(findCluster({ context: "b" })).toMatchObject({ server: "https://b.test", namespace: "default" });
  });

  it("prefers the given file and namespace", () => {
    vi.stubEnv("KUBECONFIG", b);
    expect(findCluster({ kubeconfig: a, namespace: "mine" })).toMatchObject({ context: "a", namespace: "mine" });
  });

  it("falls back on no address when nothing is configured", () => {
    vi.stubEnv("KUBECONFIG", join(folder, "missing"));
    vi.stubEnv("KUBERNETES_SERVICE_HOST", "");
    expect(() => findCluster({})).toThrow(expect.objectContaining({ code: "RUNTIME_UNREACHABLE", retryable: false }));
  });

  it.each([
    ["a wrong context", { kubeconfig: a, context: "prod" }, /no context "prod"/],
    ["no current context", { kubeconfig: kubeconfig({ server: "https://a.test" }, { current: "" }) }, /No context is/],
    ["a server that is no URL", { kubeconfig: kubeconfig({ server: "a.test:6443" }) }, /no usable server/],
    ["a path for a namespace", { kubeconfig: a, namespace: "../nodes" }, /not the name of a namespace/],
    ["a missing file", { kubeconfig: join(folder, "missing") }, /ENOENT/],
    ["another kind of file", { kubeconfig: file("just words") }, /not a kubeconfig/],
  ])("refuses %s", (_, choice, message) => {
    const error = { code: "INVALID_ARGUMENT", message: expect.stringMatching(message) };
    expect(() => findCluster(choice)).toThrow(expect.objectContaining(error));
  });

  it("does not quote a broken file, which holds credentials", () => {
    const broken = file("users:\n- user: {token: hunter2\n  name: [");
    const error = { code: "INVALID_ARGUMENT", message: expect.not.stringContaining("hunter2") };
    expect(() => findCluster({ kubeconfig: broken })).toThrow(expect.objectContaining(error));
  });
});

describe("an address that is no cluster", () => {
  const unreachable = (message) => ({ code: "RUNTIME_UNREACHABLE", message: expect.stringMatching(message) });
  const silent = async () =>
    kubeconfig({ server: `https://127.0.0.1:${await portOf(createServer((socket) => socket.resume()))}` });

  it("is named when it refuses the connection", async () => {
    const server = `https://127.0.0.1:${await freePort()}`;
    await expect(list(kubeconfig({ server }))).rejects.toMatchObject(unreachable(`${server}: .*ECONNREFUSED`));
  });

  it("is given up on when it stays silent", async () => {
    await expect(list(await silent())).rejects.toMatchObject(unreachable(/no answer in 6 s/));
  });

  it("is given up on sooner at the caller's deadline", async () => {
    await expect(list(await silent(), AbortSignal.timeout(50))).rejects.toMatchObject({ code: "TIMEOUT" });
  });

  it("is recognised when it is some other web server", async () => {
    const server = `http://127.0.0.1:${await portOf(createHttpServer((_, response) => response.end("<html>")))}`;
    await expect(list(kubeconfig({ server }))).rejects.toMatchObject(unreachable(/does not answer as Kubernetes/));
  });
});

describeUnless(clusterLack, "credentials", () => {
  const given = parse(readFileSync(TEST_KUBECONFIG, "utf8"));
  const { cluster } = given.clusters[0];
  const { token } = given.users[0].user;
  const plugin = (script) => ({
    exec: { apiVersion: "client.authentication.k8s.io/v1", command: "sh", args: ["-c", script] },
  });
  const credential = file(JSON.stringify({ kind: "ExecCredential", status: { token } }));

  it.each([
    ["a token file", { tokenFile: file(`${token}\n`) }],
    ["a credential plugin", plugin(`cat ${credential}`)],
  ])("can come from %s", async (_, user) => {
    await expect(list(kubeconfig(cluster, { user }))).resolves.toBeInstanceOf(Array);
  });

  it.each([
    ["a wrong token", { token: "stale" }, /rejected the credentials/],
    ["a plugin that fails", plugin("echo session expired >&2; exit 1"), /No credentials .*: session expired/],
    ["no user", {}, /system:anonymous may not list pods/],
  ])("are FORBIDDEN with %s", async (_, user, message) => {
    const error = { code: "FORBIDDEN", message: expect.stringMatching(message) };
    await expect(list(kubeconfig(cluster, { user }))).rejects.toMatchObject(error);
  });

  it("are not sent to a server whose certificate is unknown", async () => {
    const error = { code: "RUNTIME_UNREACHABLE", message: expect.stringMatching(/self.signed certificate/) };
    await expect(list(kubeconfig({ server: cluster.server }, { user: { token } }))).rejects.toMatchObject(error);
  });

  it("go through the cluster's proxy-url", async () => {
    const asked: string[] = [];
    const { host, hostname, port } = new URL(cluster.server);
    const proxy = createHttpServer().on("connect", (request, client) => {
      asked.push(request.url);
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      const server = connect(Number(port), hostname);
      for (const side of [client, server]) side.on("error", () => {});
      client.pipe(server).pipe(client);
    });
    await list(kubeconfig({ ...cluster, "proxy-url": `http://127.0.0.1:${await portOf(proxy)}` }, { user: { token } }));
    expect(new Set(asked)).toEqual(new Set([host]));
  });
});
