import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:https";
import { basename, delimiter } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import * as z from "zod";
import { Api } from "../../src/runtime/kubernetes/api.js";
import { findCluster } from "../../src/runtime/kubernetes/kubeconfig.js";
import { connectProxy, gateway, lab, serve, socksProxy } from "../support/gateway.js";
import { clusterLack, createNamespace, eventually, type Namespace, shippedRole } from "../support/kubernetes.js";
import { describeUnless } from "../support/requirements.js";
import { instanceOf, loadImages, logsOf, pod, signal, withPython } from "./objects.js";
import { workstation } from "./workstation.js";

const { file, kubeconfig, certificate, plugin, kubectl } = workstation();
afterEach(() => vi.unstubAllEnvs());

const GREETER = `
import socket
server = socket.create_server(("127.0.0.1", 7000))
print("listening")
while True:
    with server.accept()[0] as client: client.sendall(b"hello")`;
/** A name that only the proxies of these tests know. */
const FAR = "api.cluster.test";

describeUnless(clusterLack, "a kubeconfig that works with kubectl", () => {
  let namespace: Namespace;
  let admin: ReturnType<typeof lab>;
  let cluster: typeof admin.cluster;
  /** Of a service account with the debugging Role. */
  let token: string;
  let account: string;
  /** A user's certificate, and a gateway's. */
  let alice: Awaited<ReturnType<typeof certificate>>;
  let front: typeof alice;

  beforeAll(async () => {
    await loadImages();
    namespace = await createNamespace("baseline");
    admin = lab();
    ({ cluster } = admin);
    await namespace.apply(pod("app", [withPython("main", GREETER)]));
    const { users } = JSON.parse(readFileSync(await namespace.account(await shippedRole("debug")), "utf8"));
    [token, account] = [users[0].user.token, `system:serviceaccount:${namespace.name}:${users[0].name}`];
    await namespace.kubectl(
      "create",
      "rolebinding",
      "team",
      "--role",
      users[0].name,
      "--group",
      "équipe",
      "--group",
      "team",
    );
    alice = await certificate("/O=team/CN=alice", { signer: admin });
    front = await certificate("/CN=front", { names: `IP:127.0.0.1,DNS:${FAR}` });
    await namespace.until("pod/app", ".status.phase", "Running");
    await eventually(async () => expect(await namespace.kubectl("logs", "app")).toBe("listening\n"));
  });
  afterAll(() => namespace?.remove());

  const apiOf = (path) => new Api(findCluster({ kubeconfig: path }));
  const REVIEW = { group: "authentication.k8s.io", resource: "selfsubjectreviews", create: {} };
  const whoami = async (api) => (await api.json(REVIEW, z.any(), signal)).status.userInfo;
  const kubectlWhoami = async (path) => JSON.parse(await kubectl(path, "auth", "whoami", "-o=json")).status.userInfo;

  /** The cluster takes podbreak for whom it takes kubectl, and REST, logs, exec and port-forward all work. */
  async function expectAsKubectl(path: string | undefined, username: string) {
    const user = await whoami(apiOf(path));
    expect(user).toEqual(await kubectlWhoami(path));
    expect(user.username).toBe(username);
    const instance = await instanceOf(namespace, "app", { kubeconfig: path });
    const [lines, { stdout }, port] = await Promise.all([
      logsOf(instance),
      instance.exec(["echo", "ran"], signal),
      instance.dial(7000, signal),
    ]);
    expect([lines[0].text, await text(stdout), await text(port)]).toEqual(["listening", "ran\n", "hello"]);
    return user;
  }

  async function expectBothRefuse(path: string, error: { code: string; message: RegExp; hint?: string }) {
    await expect(kubectlWhoami(path)).rejects.toThrow();
    await expect((async () => whoami(apiOf(path)))()).rejects.toMatchObject({
      ...error,
      message: expect.stringMatching(error.message),
    });
  }

  const behind = async (options = {}) => ({
    server: (await gateway({ tls: front.pem, ...options })).url,
    "certificate-authority": front.cert,
  });

  describe("gives the same user", () => {
    const files = () => ({ "client-certificate": basename(alice.cert), "client-key": basename(alice.key) });
    const data = () => ({ "client-certificate-data": btoa(alice.pem.cert), "client-key-data": btoa(alice.pem.key) });
    const unwanted = () => plugin({ token: admin.token }).exec;

    it.each([
      [
        "a token file by a relative path, before a token",
        () => ({ token: admin.token, tokenFile: basename(file(`${token}\n`)) }),
      ],
      ["a token, before a plugin", () => ({ token, exec: unwanted() })],
      [
        "a plugin by a relative path",
        () => {
          const { exec, relative } = plugin({ token });
          return { exec: { ...exec, command: relative } };
        },
      ],
    ])("by %s", async (_, user) => {
      await expectAsKubectl(kubeconfig(cluster, user()), account);
    });

    it.each([
      ["certificate files by relative paths", files],
      ["certificate data, before a plugin", () => ({ ...data(), exec: unwanted() })],
      [
        "a certificate from a plugin",
        () => ({ exec: plugin({ clientCertificateData: alice.pem.cert, clientKeyData: alice.pem.key }).exec }),
      ],
    ])("by %s", async (_, user) => {
      await expectAsKubectl(kubeconfig(cluster, user()), "alice");
    });

    it("by as, as-uid, as-groups and as-user-extra", async () => {
      const extra = { "example.com/why(100%)": ["on call", "a, b"] };
      const as = { as: "josé", "as-uid": "42", "as-groups": ["équipe", "cn=a,dc=b"], "as-user-extra": extra };
      const user = await expectAsKubectl(kubeconfig(cluster, { token: admin.token, ...as }), "josé");
      expect(user).toMatchObject({ uid: "42", groups: [...as["as-groups"], "system:authenticated"], extra });
    });

    it("by a username and password", async () => {
      const before = ({ headers }) => {
        if (headers.authorization === `Basic ${btoa("bob:p:ss")}`) headers.authorization = `Bearer ${token}`;
      };
      await expectAsKubectl(kubeconfig(await behind({ before }), { username: "bob", password: "p:ss" }), account);
    });

    it("from several files, each with its own relative paths, of which the first gives the whole entry", async () => {
      file(token, "one/token");
      file(admin.ca, "two/ca.crt");
      const first = file("users: [{name: test, user: {tokenFile: token}}]", "one/config");
      const entry = { server: cluster.server, "certificate-authority": "ca.crt" };
      const second = kubeconfig(entry, { token: admin.token, as: "other" }, { path: "two/config" });
      vi.stubEnv("KUBECONFIG", [first, `${first}.missing`, second].join(delimiter));
      await expectAsKubectl(undefined, account);
    });

    it("from YAML 1.1 in UTF-16, with anchors, empty values and a context that is broken", async () => {
      const yaml = `
current-context: a
contexts: [{name: a, context: {cluster: a, user: a, namespace: ""}}, {name: b, context: {cluster: b, user: b}}]
clusters: [{name: a, cluster: {server: "${cluster.server}/", insecure-skip-tls-verify: yes, proxy-url: ""}}]
users: [{name: c, user: &c {token: ${token}}}, {name: a, user: {<<: *c, exec: null}}, {name: b, user: {exec: {}}}]`;
      await expectAsKubectl(file(Buffer.from(`\ufeff${yaml}`, "utf16le")), account);
    });
  });

  describe("reaches the same server", () => {
    it("below a path, and names podbreak in each request", async () => {
      const agents = new Set();
      const before = (request) => {
        agents.add(request.headers["user-agent"]?.split("/")[0]);
        if (!request.url.startsWith("/k8s/clusters/c-1/api")) return { status: 404 };
        request.url = request.url.slice("/k8s/clusters/c-1".length);
      };
      const entry = await behind({ before });
      await expectAsKubectl(kubeconfig({ ...entry, server: `${entry.server}/k8s/clusters/c-1/` }, { token }), account);
      expect(agents).toEqual(new Set(["kubectl", "podbreak"]));
    });

    it("by tls-server-name, which is both sent and checked", async () => {
      const named = await certificate("/CN=named", { names: "DNS:kube.teleport.test" });
      const before = ({ socket }) => (socket.servername === "kube.teleport.test" ? undefined : { status: 421 });
      const entry = { ...(await behind({ tls: named.pem, before })), "certificate-authority": named.cert };
      await expectAsKubectl(kubeconfig({ ...entry, "tls-server-name": "kube.teleport.test" }, { token }), account);
      const wrong = kubeconfig({ ...entry, "tls-server-name": "other.test" }, { token });
      await expectBothRefuse(wrong, { code: "RUNTIME_UNREACHABLE", message: /other.test.* is not in the cert/ });
    });

    it("by an authority that is no root, or by one of this machine", async () => {
      const middle = await certificate("/CN=middle", { signer: front });
      const { server } = await behind({ tls: (await certificate("/CN=leaf", { signer: middle })).pem });
      await expectAsKubectl(kubeconfig({ server, "certificate-authority": middle.cert }, { token }), account);
      vi.stubEnv("SSL_CERT_FILE", middle.cert);
      await expectAsKubectl(kubeconfig({ server }, { token }), account);
    });

    it("at a bare HOST:PORT, by plain HTTP, over which no credential is sent", async () => {
      const sent = new Set();
      const before = ({ headers }) => {
        sent.add(headers.authorization);
        headers.authorization = `Bearer ${token}`;
      };
      const server = `localhost:${(await gateway({ before })).port}`;
      await expectAsKubectl(kubeconfig({ server }, { token: admin.token }), account);
      expect(sent).toEqual(new Set([undefined]));
    });

    it.each([
      ["an HTTP proxy-url with a password", () => connectProxy({ login: "me:p@ss" }), "http://me:p%40ss@", "proxy-url"],
      ["an HTTPS proxy-url", () => connectProxy({ tls: front.pem }), "https://", "proxy-url"],
      ["a SOCKS proxy-url with a password", () => socksProxy("me:p@ss"), "socks5://me:p%40ss@", "proxy-url"],
      ["HTTPS_PROXY with no scheme", () => connectProxy(), "", "HTTPS_PROXY"],
      ["SOCKS in https_proxy", () => socksProxy(), "socks5://", "https_proxy"],
    ])("through %s, by a name that only the proxy knows", async (_, startProxy, scheme, setting) => {
      const [proxy, { port }] = await Promise.all([startProxy(), gateway({ tls: front.pem })]);
      const url = `${scheme}127.0.0.1:${proxy.port}`;
      const entry = { server: `https://${FAR}:${port}`, "certificate-authority": front.cert };
      if (setting === "proxy-url") entry[setting] = url;
      else vi.stubEnv(setting, url);
      await expectAsKubectl(kubeconfig(entry, { token }), account);
      expect(proxy.asked).toEqual(new Set([`${FAR}:${port}`]));
    });

    it("past the proxy, if it is on loopback or in NO_PROXY", async () => {
      const proxy = await connectProxy();
      vi.stubEnv("HTTPS_PROXY", `http://127.0.0.1:${proxy.port}`);
      await expectAsKubectl(kubeconfig(cluster, { token }), account);
      // This address leads to loopback without counting as that.
      const path = kubeconfig(
        { ...cluster, server: `https://0.0.0.0:${admin.port}`, "tls-server-name": "127.0.0.1" },
        { token },
      );
      vi.stubEnv("NO_PROXY", "other.test, 0.0.0.0/8");
      await expectAsKubectl(path, account);
      expect(proxy.asked.size).toBe(0);
      vi.stubEnv("NO_PROXY", "other.test");
      await whoami(apiOf(path));
      expect(proxy.asked.size).toBe(1);
    });

    it("only through a proxy that agrees, and names one that refuses without its password", async () => {
      const { port } = await connectProxy({ login: "me:right" });
      const path = kubeconfig({ ...cluster, "proxy-url": `http://me:wrong@127.0.0.1:${port}` }, { token });
      await expectBothRefuse(path, {
        code: "RUNTIME_UNREACHABLE",
        message: /through http:..127.0.0.1:\d+: the proxy answers 407/,
      });
    });

    it("over one connection for many calls, through a proxy too, and over a new one once that is closed", async () => {
      const proxy = await connectProxy();
      const path = kubeconfig({ ...cluster, "proxy-url": `http://127.0.0.1:${proxy.port}` }, { token });
      const list = () => apiOf(path).json({ namespace: namespace.name, resource: "pods" }, z.object({}), signal);
      for (let call = 0; call < 3; call++) await list();
      expect(proxy.connections()).toBe(1);
      proxy.drop();
      await list();
      expect(proxy.connections()).toBe(2);
    });

    it("with connections for a target's streams opened while the target is looked up", async () => {
      const proxy = await connectProxy();
      const path = kubeconfig({ ...cluster, "proxy-url": `http://127.0.0.1:${proxy.port}` }, { token });
      await instanceOf(namespace, "app", { kubeconfig: path });
      await expect.poll(proxy.connections, { timeout: 30_000 }).toBe(6);
    });

    it("when each kind of request is first told to wait", async () => {
      const told = new Set();
      const before = ({ url, headers }) => {
        const key = `${headers["user-agent"]} ${url}`;
        if (!told.has(key)) return told.add(key) && { status: 429, headers: { "retry-after": "0" } };
      };
      await expectAsKubectl(kubeconfig(await behind({ before }), { token }), account);
    });
  });

  describe("is refused where kubectl refuses it", () => {
    it.each([
      ["as-groups without as", () => ({ token, "as-groups": ["team"] }), "INVALID_ARGUMENT", /without as/],
      ["a token and a username", () => ({ token, username: "bob" }), "INVALID_ARGUMENT", /both a token and a username/],
      ["a certificate with no key", () => ({ "client-certificate": alice.cert }), "INVALID_ARGUMENT", /but no key/],
      ["a missing token file", () => ({ tokenFile: "gone" }), "INVALID_ARGUMENT", /needs a file: ENOENT.*gone/],
      [
        "another's key",
        () => ({ "client-certificate": alice.cert, "client-key": front.key }),
        "FORBIDDEN",
        /not usable/,
      ],
      ["a removed auth-provider", () => ({ "auth-provider": { name: "gcp" } }), "FORBIDDEN", /no auth-provider "gcp"/],
      ["a token on two lines", () => ({ token: "a\nb" }), "FORBIDDEN", /has a line break/],
      ["a wrong token", () => ({ token: "stale" }), "FORBIDDEN", /rejected the credentials/],
      [
        "a plugin that fails",
        () => ({ exec: plugin({}, { script: "echo session expired >&2; exit 3" }).exec }),
        "FORBIDDEN",
        /failed \(exit status 3\): session expired/,
      ],
      [
        "a plugin that prints something else",
        () => ({ exec: plugin({}, { script: "echo hunter2; exit" }).exec }),
        "FORBIDDEN",
        /^(?!.*hunter2).*printed no ExecCredential/,
      ],
      [
        "a plugin that must prompt, with no terminal",
        () => ({ exec: plugin({ token }, { interactiveMode: "Always" }).exec }),
        "FORBIDDEN",
        /must have a terminal/,
      ],
    ])("for %s", async (_, user, code, message) => {
      await expectBothRefuse(kubeconfig(cluster, user()), { code, message });
    });

    it("for a plugin that is not installed, with its installHint", async () => {
      const { exec } = plugin({}, { command: "no-such-plugin", installHint: "Run get-plugin.\n" });
      const error = { code: "FORBIDDEN", message: /no-such-plugin is not installed/, hint: "Run get-plugin." };
      await expectBothRefuse(kubeconfig(cluster, { exec }), error);
    });

    it("for a server whose certificate is unknown", async () => {
      const error = { code: "RUNTIME_UNREACHABLE", message: /self.signed certificate/ };
      await expectBothRefuse(kubeconfig({ server: cluster.server }, { token }), error);
    });
  });

  describe("has its plugin", () => {
    it("given the same arguments, environment and KUBERNETES_EXEC_INFO", async () => {
      const made = plugin(
        { token },
        {
          apiVersion: "client.authentication.k8s.io/v1beta1",
          interactiveMode: undefined,
          provideClusterInfo: true,
          args: ["a b"],
          env: [{ name: "PROFILE", value: "prod" }],
          script: '[ "$1/$PROFILE/$INHERITED" = "a b/prod/yes" ] || exit 1',
        },
      );
      vi.stubEnv("INHERITED", "yes");
      const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: "lab" } }];
      const entry = { ...cluster, "tls-server-name": "127.0.0.1", "disable-compression": true, extensions };
      await expectAsKubectl(kubeconfig(entry, { exec: made.exec }), account);
      const [ours, theirs, ...more] = made.runs();
      expect(ours).toEqual(theirs);
      expect(ours.spec.cluster.config).toEqual({ audience: "lab" });
      expect(more).toEqual([]);
    });

    it("run once for all calls at a time, and once more when its token has expired", async () => {
      const made = plugin({ token, expirationTimestamp: new Date(Date.now() + 3_600_000).toISOString() });
      const path = kubeconfig(cluster, { exec: made.exec });
      const many = () => Promise.all([1, 2, 3, 4].map(() => whoami(apiOf(path))));
      await many();
      await many();
      expect(made.runs()).toHaveLength(1);
      made.give({ token: admin.token });
      using _ = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 3_600_000);
      expect((await many()).map(({ username }) => username)).toEqual(Array(4).fill("admin"));
      expect(made.runs()).toHaveLength(2);
    });

    it("run once more when the cluster rejects its token, and the requests are made again", async () => {
      let revoked: string;
      const before = ({ headers }) => (headers.authorization === `Bearer ${revoked}` ? { status: 401 } : undefined);
      const made = plugin({ token: admin.token });
      const instance = await instanceOf(namespace, "app", {
        kubeconfig: kubeconfig(await behind({ before }), { exec: made.exec }),
      });
      revoked = admin.token;
      made.give({ token });
      const [lines, { stdout }] = await Promise.all([logsOf(instance), instance.exec(["echo", "ran"], signal)]);
      expect([lines.length, await text(stdout), made.runs().length]).toEqual([1, "ran\n", 2]);
    });

    it.each([
      ["fails", { script: "exit 1" }, 1],
      ["gives a token that is rejected", {}, 2],
    ])("not run at each request of a session if it %s, but at once for a new call", async (_, settings, runs) => {
      using _now = vi.spyOn(Date, "now").mockReturnValue(Date.now());
      const made = plugin({ token: "stale" }, settings);
      const path = kubeconfig(cluster, { exec: made.exec });
      const session = apiOf(path);
      for (let round = 0; round < 4; round++)
        await expect(whoami(session)).rejects.toMatchObject({ code: "FORBIDDEN" });
      expect(made.runs()).toHaveLength(runs);
      await expect(whoami(apiOf(path))).rejects.toMatchObject({ code: "FORBIDDEN" });
      expect(made.runs()).toHaveLength(runs + 1);
    });

    it("not waited for once it has exited, although a browser that it opened goes on", async () => {
      const { exec } = plugin({ token }, { script: 'mkfifo "$0.browser"; cat "$0.browser" >/dev/null &' });
      expect((await whoami(apiOf(kubeconfig(cluster, { exec })))).username).toBe(account);
      await writeFile(`${exec.command}.browser`, "");
    });
  });

  it("is read again when its token is rejected, so that a new login serves an open session", async () => {
    const api = apiOf(kubeconfig(cluster, { token: "stale" }, { path: "relogin" }));
    kubeconfig({ ...cluster, server: "https://127.0.0.1:1" }, { token }, { path: "relogin" });
    await expect(whoami(api)).rejects.toMatchObject({ code: "FORBIDDEN" });
    kubeconfig(cluster, { token }, { path: "relogin" });
    expect((await whoami(api)).username).toBe(account);
  });

  describe("has its expired OIDC token", () => {
    const EXPIRED = `e30.${Buffer.from('{"exp":1}').toString("base64url")}.c2ln`;

    /** It takes each refresh token once, and the client's secret only in the form. Its ID token is one that the lab accepts. */
    async function provider() {
      let refreshes = 0;
      const server = createServer(front.pem, async (request, response) => {
        const form = new URLSearchParams(await text(request));
        const answer = (status, body) =>
          response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
        if (request.url === "/realm/.well-known/openid-configuration")
          return answer(200, { token_endpoint: `${url}/token` });
        if (form.get("client_secret") !== "s3cret") return answer(401, { error: "invalid_client" });
        if (form.get("refresh_token") !== `refresh-${refreshes}`) return answer(400, { error: "invalid_grant" });
        answer(200, { access_token: "unused", id_token: token, refresh_token: `refresh-${++refreshes}` });
      });
      const url = `https://127.0.0.1:${(await serve(server)).port}/realm`;
      const config = (refreshToken) =>
        file(`# my own remark
current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
clusters: [{name: a, cluster: ${JSON.stringify(cluster)}}]
users:
- name: a
  user:
    auth-provider:
      name: oidc
      config:
        idp-issuer-url: ${url}
        idp-certificate-authority: ${front.cert}
        client-id: kubernetes
        client-secret: s3cret
        id-token: ${EXPIRED}
        refresh-token: "${refreshToken}"
`);
      return { config, refreshes: () => refreshes };
    }

    it("renewed once, and saved so that kubectl can use it and renew it in turn", async () => {
      const { config, refreshes } = await provider();
      const path = config("refresh-0");
      await Promise.all([1, 2, 3].map(() => whoami(apiOf(path))));
      await expectAsKubectl(path, account);
      expect(refreshes()).toBe(1);
      const saved = readFileSync(path, "utf8");
      expect(saved).toContain("# my own remark");
      file(saved.replace(token, EXPIRED), basename(path));
      expect((await kubectlWhoami(path)).username).toBe(account);
      expect(refreshes()).toBe(2);
    });

    it.each([
      ["there is no refresh token", "", /has expired, and it has no refresh-token/],
      ["the provider refuses", "used-up", /did not renew it: invalid_grant/],
    ])("explained if %s", async (_, refreshToken, message) => {
      await expectBothRefuse((await provider()).config(refreshToken), { code: "FORBIDDEN", message });
    });
  });
});
