import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { kubernetesClient } from "../../src/runtime/kubernetes/client.js";
import { findCluster } from "../../src/runtime/kubernetes/kubeconfig.js";
import { proxyFor } from "../../src/runtime/kubernetes/network/proxy.js";
import { serve } from "../support/gateway.js";
import { freePort } from "../support/services/local.js";
import { signal } from "./objects.js";
import { workstation } from "./workstation.js";

const { folder, file, kubeconfig } = workstation();
afterEach(() => vi.unstubAllEnvs());

const list = (path: string, limit = signal) => kubernetesClient({ kubeconfig: path }).list(limit);
const portOf = async (server) => (await serve(server)).port;

describe("finding the cluster", () => {
  const a = kubeconfig({ server: "https://a.test" }, {}, { name: "a", namespace: "team-a" });
  const b = kubeconfig({ server: "https://b.test" }, {}, { name: "b" });

  it("merges the files of KUBECONFIG as kubectl does: the first wins, and missing or empty ones are skipped", () => {
    const otherA = kubeconfig({ server: "https://other.test" }, {}, { name: "a" });
    vi.stubEnv("KUBECONFIG", [join(folder, "missing"), file(""), a, otherA, b].join(delimiter));
    expect(findCluster({})).toMatchObject({ context: "a", server: "https://a.test", namespace: "team-a" });
    expect(findCluster({ context: "b" })).toMatchObject({ server: "https://b.test", namespace: "default" });
  });

  it("prefers the given file and namespace", () => {
    vi.stubEnv("KUBECONFIG", b);
    expect(findCluster({ kubeconfig: a, namespace: "mine" })).toMatchObject({ context: "a", namespace: "mine" });
  });

  it("takes an empty choice for none", () => {
    vi.stubEnv("KUBECONFIG", a);
    expect(findCluster({ kubeconfig: "", context: "", namespace: "" })).toMatchObject({
      context: "a",
      namespace: "team-a",
    });
  });

  it("falls back on no address when nothing is configured", () => {
    vi.stubEnv("KUBECONFIG", join(folder, "missing"));
    vi.stubEnv("KUBERNETES_SERVICE_HOST", "");
    expect(() => findCluster({})).toThrow(expect.objectContaining({ code: "RUNTIME_UNREACHABLE", retryable: false }));
  });

  it.each([
    ["a wrong context", { kubeconfig: a, context: "prod" }, /no context "prod"/],
    [
      "no current context",
      { kubeconfig: kubeconfig({ server: "https://a.test" }, {}, { current: "" }) },
      /No context is/,
    ],
    ["a server that is no URL", { kubeconfig: kubeconfig({ server: "ftp://a.test" }) }, /no usable server/],
    [
      "a field of the wrong type",
      { kubeconfig: kubeconfig({ server: "https://a.test" }, { "as-groups": "a" }) },
      /user "test" has no valid as-groups/,
    ],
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

describe("a cluster that is busy", () => {
  async function busy(status: number, retryAfter: string) {
    const asked = { times: 0 };
    const server = createHttpServer((_, response) => {
      asked.times++;
      response.writeHead(status, { "retry-after": retryAfter }).end();
    });
    const error = await list(kubeconfig({ server: `http://127.0.0.1:${await portOf(server)}` })).catch(
      (error) => error,
    );
    return { ...asked, code: error.code, message: error.message };
  }

  it.each([
    ["is asked ten more times, as by kubectl", 429, "0", 11, /too busy \(HTTP 429\)/],
    ["may say so by any server error, and by a date", 503, new Date(0).toUTCString(), 11, /too busy \(HTTP 503\)/],
    ["is not waited for beyond the limit", 429, "3600", 1, /asks for a wait of 3600 s/],
  ])("%s", async (_, status, retryAfter, times, message) => {
    expect(await busy(status, retryAfter)).toEqual({
      times,
      code: "RUNTIME_UNREACHABLE",
      message: expect.stringMatching(message),
    });
  });
});

// The rules are those of golang.org/x/net/http/httpproxy.
describe("the environment's proxy", () => {
  it.each([
    ["https://api.corp.test", "corp.test", false],
    ["https://corp.test", "a.test, CORP.test", false],
    ["https://notcorp.test", "corp.test", true],
    ["https://corp.test", ".corp.test", true],
    ["https://api.corp.test", "*.corp.test", false],
    ["https://corp.test", "corp.test:443", false],
    ["https://corp.test:6443", "corp.test:443", true],
    ["https://corp.test", "*", false],
    ["https://corp.test", ",", true],
    ["https://10.1.2.3", "10.0.0.0/8", false],
    ["https://11.1.2.3", "10.0.0.0/8,10.0.0.0/99", true],
    ["https://10.1.2.3:6443", "10.1.2.3:6443", false],
    ["https://[fd00::1]", "fd00::/8", false],
    ["https://[fd00::1]:6443", "[fd00:0::1]:6443", false],
    ["https://localhost", "", false],
    ["https://[::1]", "", false],
    ["http://corp.test", "", false],
  ])("for %s with no_proxy=%s is used: %s", (url, exceptions, isUsed) => {
    const proxy = proxyFor(new URL(url), undefined, { HTTPS_PROXY: "proxy.test:3128", no_proxy: exceptions });
    expect(proxy?.href).toBe(isUsed ? "http://proxy.test:3128/" : undefined);
  });

  it("is refused without being quoted, if it is no address", () => {
    const error = { code: "INVALID_ARGUMENT", message: "HTTPS_PROXY is not the address of a proxy." };
    const env = { HTTPS_PROXY: "ftp://me:hunter2@proxy.test" };
    expect(() => proxyFor(new URL("https://a.test"), undefined, env)).toThrow(expect.objectContaining(error));
  });
});
