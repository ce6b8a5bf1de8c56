import { spawn } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { afterAll, beforeAll, expect, it } from "vitest";
import { gateway, lab } from "../support/gateway.js";
import { clusterLack, eventually } from "../support/kubernetes.js";
import { Mcp } from "../support/mcp.js";
import { executable, podbreakJson, Running } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type DeploymentService, startDeployment } from "../support/service.js";
import { workstation } from "./workstation.js";

const { file, kubeconfig, certificate, plugin } = workstation();

/** Runs the command with a terminal for its stdin, stdout and stderr. */
const inTerminal = (...command: string[]) =>
  new Running(spawn("script", ["-qec", command.map((word) => `'${word}'`).join(" "), "/dev/null"]));

describeUnless(clusterLack, "a credential plugin", () => {
  let service: DeploymentService;
  let cluster: object;
  let token: string;
  let namespace: string;
  beforeAll(async () => {
    ({ cluster, token } = lab());
    service = await startDeployment({ app: APPS.gunicornSync, replicas: 1 });
    namespace = service.namespace.name;
  });
  afterAll(() => service?.stop());

  it("is run once for a whole describe", async () => {
    const made = plugin({ token });
    const path = kubeconfig(cluster, { exec: made.exec }, { namespace });
    expect(await podbreakJson(["describe", service.target, "--kubeconfig", path])).toMatchObject({ ok: true });
    expect(made.runs()).toHaveLength(1);
  });

  it("prompts in the terminal, as it does under kubectl", async () => {
    const made = plugin({ token }, { script: 'printf "Code: " >&2; read code; [ "$code" = 1234 ] || exit 1' });
    const path = kubeconfig(cluster, { exec: made.exec }, { namespace });
    for (const program of [
      ["kubectl", `--cache-dir=${path}.cache`],
      [process.execPath, await executable()],
    ]) {
      await using terminal = inTerminal(...program, "get", "pods", "--kubeconfig", path);
      await terminal.until(/Code: /);
      terminal.type("1234");
      expect([await terminal.exited, terminal.stdout]).toEqual([0, expect.stringContaining("Running")]);
    }
    expect(made.runs().map(({ spec }) => spec)).toEqual([{ interactive: true }, { interactive: true }]);
  });

  it("gets neither stdin nor stdout of an MCP server, even if they are a terminal", async () => {
    const made = plugin({ token }, { script: '[ -t 0 ] || [ -t 1 ] || [ -n "$(cat)" ] && exit 1' });
    const path = kubeconfig(cluster, { exec: made.exec }, { namespace });
    await using terminal = inTerminal(process.execPath, await executable(), "mcp", "--kubeconfig", path);
    const send = (id, method, params) => terminal.type(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    send(1, "initialize", {
      protocolVersion: "2025-06-18",
      capabilities: {},
      clientInfo: { name: "test", version: "0" },
    });
    await terminal.until(/serverInfo/);
    send(2, "tools/call", { name: "debugpy_list_containers", arguments: {} });
    expect(await terminal.until(/"ok":(true|false)/)).toMatch(/true$/);
    expect(made.runs().map(({ spec }) => spec)).toEqual([{ interactive: false }]);
    expect(terminal.stdout).not.toContain(token);
  });

  it("that waits for a login has its words shown to an MCP client, and serves the next call", async () => {
    const made = plugin(
      { token },
      { script: 'mkfifo "$0.login"; echo "Enter ABCD at login.test" >&2; cat "$0.login"' },
    );
    await using mcp = await Mcp.start([
      "--kubeconfig",
      kubeconfig(cluster, { exec: made.exec }, { namespace }),
      "--timeout",
      "10",
    ]);
    const { error } = await mcp.attempt("list_containers");
    expect(error).toMatchObject({ code: "TIMEOUT", message: expect.stringContaining("Enter ABCD at login.test") });
    await writeFile(`${made.exec.command}.login`, "");
    await mcp.call("list_containers");
    expect(made.runs()).toHaveLength(1);
  });

  it("that fails in a session is reported, and following goes on after a new login", async () => {
    let revoked: string;
    const front = await certificate("/CN=front");
    const before = ({ headers }) => headers.authorization === `Bearer ${revoked}` && { status: 401 };
    const { url } = await gateway({ tls: front.pem, before });
    const state = file("exit 0");
    const made = plugin({ token }, { script: `sh ${state} || exit 1` });
    const path = kubeconfig({ server: url, "certificate-authority": front.cert }, { exec: made.exec }, { namespace });
    await using mcp = await Mcp.start(["--kubeconfig", path, "--source", service.source]);
    await mcp.call("attach", { container: service.target });
    const notes: string[] = [];
    const told = (pattern: RegExp) =>
      eventually(async () => {
        notes.push(...(await mcp.call("session_status")).notes);
        expect(notes.filter((note) => pattern.test(note))).toHaveLength(1);
      });

    await writeFile(state, "echo Your session has expired. >&2; exit 1");
    revoked = token;
    await told(/replicas are missed .*Your session has expired/);
    revoked = undefined;
    await writeFile(state, "exit 0");
    await told(/looked for again/);
    await service.namespace.kubectl("scale", service.target, "--replicas=2");
    await eventually(async () => {
      const [pods, status] = [await service.pods(), JSON.stringify(await mcp.call("session_status"))];
      expect(pods.filter((name) => status.includes(name))).toHaveLength(2);
    });
  });
});
