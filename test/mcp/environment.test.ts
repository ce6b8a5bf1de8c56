import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { run } from "../support/command.js";
import { dockerLack } from "../support/docker.js";
import { suiteFolder } from "../support/folders.js";
import { clusterLack, TEST_KUBECONFIG } from "../support/kubernetes.js";
import { Mcp } from "../support/mcp.js";
import { podbreakJson } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, seccomp, startContainer } from "../support/service.js";

const HOME = suiteFolder();

function write(file: string, text: string): void {
  mkdirSync(dirname(join(HOME, file)), { recursive: true });
  writeFileSync(join(HOME, file), text);
}

// A variable is dropped by the SDK's client, and is empty where a configuration passes on one that is not set.
const LOST = [undefined, ""];

it.each(LOST)("with DOCKER_HOST %j, a failure names the engine that was tried instead", async (DOCKER_HOST) => {
  const engine = `unix://${HOME}/other.sock`;
  const id = createHash("sha256").update("other").digest("hex");
  write(".docker/config.json", JSON.stringify({ currentContext: "other" }));
  write(`.docker/contexts/meta/${id}/meta.json`, JSON.stringify({ Endpoints: { docker: { Host: engine } } }));
  await using mcp = await Mcp.start([], { HOME, DOCKER_HOST, DOCKER_CONFIG: undefined, DOCKER_CONTEXT: undefined });
  expect(await mcp.attempt("logs", { container: "api", context: "", namespace: "" })).toMatchObject({
    error: { code: "RUNTIME_UNREACHABLE" },
    runtime: { engine },
  });
});

describeUnless(clusterLack, "a result from a cluster", () => {
  const config = async () =>
    parse(await run(["kubectl", "config", "view", "--flatten", "--kubeconfig", TEST_KUBECONFIG]));

  it.each(LOST)("with KUBECONFIG %j, names the context that was used instead", async (KUBECONFIG) => {
    const { clusters, contexts, ...rest } = await config();
    const other = { ...rest, clusters, contexts: [{ ...contexts[0], name: "other" }], "current-context": "other" };
    write(".kube/config", stringify(other));
    await using mcp = await Mcp.start([], { HOME, KUBECONFIG });
    const runtime = { context: "other", server: clusters[0].cluster.server, namespace: "default" };
    expect(await mcp.call("list_containers", { namespace: "default", context: "" })).toMatchObject({ runtime });
    expect(await mcp.attempt("logs", { container: "deploy/nothing", namespace: "default" })).toMatchObject({
      error: { code: "TARGET_NOT_FOUND" },
      runtime,
    });
  });

  it("takes an empty flag for none, as kubectl does", async () => {
    const flags = ["--context", "", "--kubeconfig", "", "--namespace", ""];
    expect(await podbreakJson(["get", "pods", ...flags], { env: { KUBECONFIG: TEST_KUBECONFIG } })).toMatchObject({
      ok: true,
      runtime: { context: (await config())["current-context"] },
    });
  });
});

describeUnless(dockerLack, "a server that was started with --no-allow-helper", () => {
  it("starts no helper for a call that allows one, and does not offer that", async () => {
    await using service = await startContainer({ app: APPS.stdlib, runFlags: [seccomp("ptrace-errno")] });
    await using mcp = await Mcp.on(service, ["--no-allow-helper"]);
    const { error, notes, runtime } = await mcp.attempt("attach", { container: service.target, allow_helper: true });
    expect(error).toMatchObject({ code: "PTRACE_DENIED", details: { ways: [{}, { blocker: "consent" }] } });
    expect(error.hint).toContain("--allow-helper to the server");
    expect(notes).toContainEqual(expect.stringContaining("allow_helper was ignored"));
    expect(runtime).toEqual({ engine: process.env.DOCKER_HOST || expect.any(String) });
    expect(JSON.stringify(await mcp.client.listTools())).not.toContain("allow_helper");
  });
});
