import { cpSync } from "node:fs";
import { machine } from "node:os";
import { basename, dirname, join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, it, onTestFinished } from "vitest";
import { findDebugpy } from "../../src/agent/debugpy/find.js";
import { findPySpy } from "../../src/outside/py-spy/find.js";
import { writeCopy } from "../../src/package-files.js";
import { run } from "../support/command.js";
import { docker, image } from "../support/docker.js";
import { testFolder } from "../support/folders.js";
import { clusterLack, manifest, type Namespace, onNode } from "../support/kubernetes.js";
import { REPOSITORY } from "../support/lab.js";
import { type Answer, localsOf } from "../support/mcp.js";
import { executable, start } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, SHOP_BUG, startDeployment } from "../support/service.js";
import { taggedByContent } from "../support/services/container.js";

const TOKEN = crypto.randomUUID();

async function build(dockerfile: string, folder: string): Promise<string> {
  return taggedByContent(
    await run(["docker", "build", "--quiet", "--force-rm", "--file", "-", folder], { input: dockerfile }),
  );
}

/** The shipped Dockerfile, with the shop's checkout added. The lab pulls no image, so the base gets this Node. */
async function podbreakImage(): Promise<string> {
  const folder = testFolder();
  const [node, context] = [join(folder, "node"), join(folder, "context")];
  cpSync(process.execPath, join(node, "usr/local/bin/node"), { dereference: true });
  for (const library of (await run(["ldd", process.execPath])).match(/\/\S+\/lib(stdc\+\+|atomic)\S+/g) ?? []) {
    cpSync(library, join(node, "usr/lib", basename(library)), { dereference: true });
  }
  const base = await build(`FROM ${await image("no-python")}\nCOPY usr /usr`, node);

  for (const path of ["package.json", "LICENSE", "src/python", "images/podbreak"]) {
    cpSync(join(REPOSITORY, path), join(context, path), { recursive: true });
  }
  cpSync(dirname(await executable()), join(context, "dist"), { recursive: true });
  for (const { copy } of [await findDebugpy(), await findPySpy(machine())])
    await writeCopy(copy, join(context, "dist/vendor"));
  const flags = ["--build-arg", `BASE_IMAGE=${base}`, "--file", join(context, "images/podbreak/Dockerfile")];
  const shipped = await taggedByContent(await docker("build", "--quiet", "--force-rm", ...flags, context));
  return build(`FROM ${shipped}\nCOPY . /source`, APPS.shop.folder);
}

/** The lab routes no Service, and its certificate is for 127.0.0.1, so a sidecar carries that address to the API server. */
async function routeToApi(containers: Answer[], { kubectl }: Namespace): Promise<void> {
  const { port } = new URL(await kubectl("config", "view", "--output=jsonpath={.clusters[0].cluster.server}"));
  const gateway = (await kubectl("get", "pods", "--output=jsonpath={.items[0].status.podIP}")).replace(/\d+$/, "1");
  const carry = `net.createServer((near) => stream.pipeline(near, net.connect(${port}, "${gateway}"), near, () => {}))`;
  const [{ image, securityContext, env }] = containers;
  env.push({ name: "KUBERNETES_SERVICE_HOST", value: "127.0.0.1" }, { name: "KUBERNETES_SERVICE_PORT", value: port });
  const [command, readinessProbe] = [["node", "-e", `${carry}.listen(${port})`], { tcpSocket: { port: Number(port) } }];
  containers.push({ name: "route", image, securityContext, command, readinessProbe });
}

describeUnless(clusterLack, "podbreak in a cluster", () => {
  it("plans, captures and stops under the shipped manifest, Role and policy", async () => {
    const name = await onNode(await podbreakImage());
    await using service = await startDeployment({ replicas: 1 });
    const { namespace } = service;
    const objects = await manifest("podbreak.yaml");
    const { containers } = objects.find(({ kind }) => kind === "Deployment").spec.template.spec;
    containers[0].image = name;
    await routeToApi(containers, namespace);
    await namespace.kubectl("create", "secret", "generic", "podbreak-token", `--from-literal=token=${TOKEN}`);
    await namespace.apply(...(await manifest("roles/debug.yaml")), ...objects);
    await namespace.kubectl("rollout", "status", "deploy/podbreak", "--timeout=120s").catch(async (cause) => {
      throw new Error(await namespace.kubectl("logs", "deploy/podbreak"), { cause });
    });

    await using forward = await start(["port-forward", "svc/podbreak", ":8765", ...service.flags]);
    const url = new URL(`http://${/127\S+/.exec(await forward.until(/-> 8765/))}/mcp`);
    expect((await fetch(url, { method: "POST" })).status).toBe(401);
    const client = new Client({ name: "tests", version: "0" }, { capabilities: { elicitation: {} } });
    client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { approve: true } }));
    const headers = { authorization: `Bearer ${TOKEN}` };
    await client.connect(new StreamableHTTPClientTransport(url, { requestInit: { headers } }));
    onTestFinished(() => client.close());
    const call = async (tool: string, input = {}): Promise<Answer> =>
      (await client.callTool({ name: `debugpy_${tool}`, arguments: input })).structuredContent;

    const container = service.target;
    const place = { file: "/source/shop/pricing.py", line: SHOP_BUG.line };
    await service.get(SHOP_BUG.path);
    expect(await call("breakpoint_plan", { container })).toMatchObject({ targets: { 0: place } });
    const captured = await call("snapshot", { container, replay: true });
    expect(captured).toMatchObject({ ok: true });
    expect(localsOf(captured.snapshots[0]).covered_cents).toBe("0");

    expect(await call("attach", { container, apply_plan: true })).toMatchObject({
      ok: true,
      launch_configuration: null,
    });
    const reply = service.get(SHOP_BUG.path);
    expect(await call("wait_for_stop")).toMatchObject({ stop: place });
    await call("session_stop");
    expect((await reply).status).toBe(500);

    expect((await call("logs", { container, namespace: "kube-system" })).error.code).toBe("FORBIDDEN");
    expect((await call("stacks", { container: "pid/1" })).error.code).toBe("POLICY_DENIED");
    expect(await namespace.kubectl("logs", "deploy/podbreak")).toMatch(
      /"debugpy_snapshot".*"approved":true,"outcome":"ok"/,
    );
  });
});
