import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { run } from "../support/command.js";
import { suiteFolder } from "../support/folders.js";
import { podbreakJson } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { ENGINE, forwardEngine, socketLack } from "./forwarder.js";
import { IDLE, runContainer } from "./plain-containers.js";

describeUnless(socketLack, "finding the Docker engine", () => {
  const folder = suiteFolder();
  const nowhere = `unix://${folder}/nothing.sock`;
  const clean = { DOCKER_CONFIG: folder, DOCKER_HOST: "", DOCKER_CONTEXT: "", DOCKER_TLS_VERIFY: "" };
  const context = (...args: string[]) => run(["docker", "context", ...args], { env: clean });
  let container: Awaited<ReturnType<typeof runContainer>>;

  /** `describe` needs plain requests and an exec stream, so it tries both ways of talking to the engine. */
  const describeWith = (env: Record<string, string>) =>
    podbreakJson(["describe", container.name], { cwd: folder, env: { ...clean, ...env } });
  const REACHED = { ok: true, processes: [{ pid: 1, role: "worker" }] };

  /** One certificate serves as authority, server and client. */
  async function certificates(name: string) {
    const path = join(folder, name);
    mkdirSync(path);
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -addext subjectAltName=IP:127.0.0.1";
    const files = ["-subj", `/CN=${name}`, "-keyout", `${path}/key.pem`, "-out", `${path}/cert.pem`];
    await run(["openssl", ...request.split(" "), ...files]);
    const cert = readFileSync(`${path}/cert.pem`);
    writeFileSync(`${path}/ca.pem`, cert);
    return { path, tls: { cert, ca: cert, key: readFileSync(`${path}/key.pem`), requestCert: true } };
  }

  beforeAll(async () => {
    container = await runContainer(IDLE);
    await context("create", "live", "--docker", `host=${ENGINE}`);
    await context("create", "dead", "--docker", `host=${nowhere}`);
    await context("use", "live");
  });
  afterAll(() => container?.[Symbol.asyncDispose]());

  it("uses the current context", async () => {
    expect(await describeWith({})).toMatchObject(REACHED);
  });

  it("prefers DOCKER_CONTEXT to the current context, and an error names the endpoint and what chose it", async () => {
    const { error } = await describeWith({ DOCKER_CONTEXT: "dead" });
    expect(error).toMatchObject({ code: "RUNTIME_UNREACHABLE", details: { endpoint: nowhere } });
    expect(error.message).toContain(`${nowhere} (the context dead)`);
  });

  it("prefers DOCKER_HOST to any context, as the docker command does", async () => {
    const env = { DOCKER_HOST: nowhere, DOCKER_CONTEXT: "live" };
    await expect(run(["docker", "version"], { env: { ...clean, ...env } })).rejects.toThrow("nothing.sock");
    expect((await describeWith(env)).error.message).toContain(`${nowhere} (DOCKER_HOST)`);
  });

  it("names a context that does not exist, and tries no other engine", async () => {
    expect((await describeWith({ DOCKER_CONTEXT: "typo" })).error.message).toContain("context typo is not defined");
  });

  it("speaks mutual TLS, set by variables or by a context, and refuses a server that it cannot verify", async () => {
    const [own, foreign] = [await certificates("own"), await certificates("foreign")];
    using engine = await forwardEngine({ tls: own.tls });
    const files = `ca=${own.path}/ca.pem,cert=${own.path}/cert.pem,key=${own.path}/key.pem`;
    await context("create", "remote", "--docker", `host=${engine.url},${files}`);
    const variables = { DOCKER_HOST: engine.url, DOCKER_TLS_VERIFY: "1" };

    expect(await describeWith({ ...variables, DOCKER_CERT_PATH: own.path })).toMatchObject(REACHED);
    expect(await describeWith({ DOCKER_CONTEXT: "remote" })).toMatchObject(REACHED);
    const { error } = await describeWith({ ...variables, DOCKER_CERT_PATH: foreign.path });
    expect(error).toMatchObject({ code: "RUNTIME_UNREACHABLE", details: { endpoint: engine.url } });
    expect(error.message).toContain("certificate");
    expect(error.hint).toContain("DOCKER_CERT_PATH");
  });

  it("needs no file in DOCKER_CERT_PATH without TLS, and only ca.pem for an engine that asks for no certificate", async () => {
    const { path, tls } = await certificates("server-only");
    for (const name of ["cert.pem", "key.pem"]) rmSync(join(path, name));
    using plain = await forwardEngine();
    using secure = await forwardEngine({ tls: { ...tls, requestCert: false } });
    const verified = { DOCKER_HOST: secure.url, DOCKER_TLS_VERIFY: "1", DOCKER_CERT_PATH: path };
    for (const env of [{ DOCKER_HOST: plain.url, DOCKER_CERT_PATH: folder }, verified]) {
      expect(await run(["docker", "ps"], { env: { ...clean, ...env } })).toContain(container.name);
      expect(await describeWith(env)).toMatchObject(REACHED);
    }
  });

  it.each([
    ["has no ca.pem", (path: string) => rmSync(`${path}/ca.pem`), /there is no .*ca\.pem/],
    ["has a key that is none", (path: string) => writeFileSync(`${path}/key.pem`, "junk"), /cannot be used/],
  ])("refuses a DOCKER_CERT_PATH that %s, as the docker command does", async (name, spoil, message) => {
    const { path, tls } = await certificates(name.replaceAll(" ", "-"));
    using engine = await forwardEngine({ tls });
    spoil(path);
    const env = { DOCKER_HOST: engine.url, DOCKER_TLS_VERIFY: "1", DOCKER_CERT_PATH: path };
    await expect(run(["docker", "ps"], { env: { ...clean, ...env } })).rejects.toThrow(/ca\.pem|key/);
    const { error } = await describeWith(env);
    expect(error).toMatchObject({ code: "RUNTIME_UNREACHABLE", message: expect.stringMatching(message) });
    expect(error.message).toContain(path);
  });
});
