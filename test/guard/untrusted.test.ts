import { cpSync, existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { bundle, pythonSource } from "../../src/link/python.js";
import { startRelay } from "../../src/link/start.js";
import { LARGE_REPLY_BYTES } from "../../src/mcp/reply.js";
import { parseTarget } from "../../src/runtime/target.js";
import { docker, dockerLack } from "../support/docker.js";
import { suiteFolder } from "../support/folders.js";
import { localsOf, Mcp } from "../support/mcp.js";
import { podbreak } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { type ContainerService, startContainer } from "../support/service.js";
import { at, CARELESS } from "./careless.js";

/** Connects to every socket of podbreak's that it can find, offers the token, and prints what comes back. */
const STRANGER = `
import ast, socket, sys
names = [row.split()[-1] for row in open("/proc/net/unix") if "@podbreak" in row]
answers = []
for name in set(names):
    with socket.socket(socket.AF_UNIX) as peer:
        try:
            peer.connect("\\0" + name[1:])
            peer.sendall(ast.literal_eval(sys.argv[1])[1])
            answers.append(peer.recv(100))
        except ConnectionError:
            answers.append(b"")
print(answers, end="")`;

describeUnless(dockerLack, "a container that is not trusted", () => {
  const folder = suiteFolder();
  const [checkout, outside] = [join(folder, "checkout"), join(folder, "outside.py")];
  let service: ContainerService;
  let mcp: Mcp;
  beforeAll(async () => {
    cpSync(CARELESS.app.folder, checkout, { recursive: true });
    writeFileSync(outside, "beyond_the_checkout = 1\n");
    symlinkSync(outside, join(checkout, "linked.py"));
    service = await startContainer(CARELESS);
    mcp = await Mcp.start(["--source", checkout]);
  });
  afterAll(async () => {
    await mcp?.close();
    await service?.stop();
  });

  it("cannot have a file outside the checkout read, by a traceback or by a frame", async () => {
    const container = service.target;
    for (const path of ["/app/../outside.py", `/app/../../../../..${outside}`, outside, "/app/linked.py"]) {
      const request = `GET /pretend/${encodeURIComponent(path)}`;
      const snapshot = await mcp.call("snapshot", { container, exception: "LookupError", request });
      const plan = await mcp.call("breakpoint_plan", { container });
      expect(plan.failures[0].summary).toContain("pretending");
      expect(JSON.stringify([snapshot, plan]), path).not.toContain("beyond_the_checkout");
    }
  });

  it("cannot send an escape sequence to the terminal", async () => {
    await service.get("/shout");
    for (const command of [["logs"], ["logs", "-o", "json"], ["logs", "-o", "yaml"], ["plan", "-o", "wide"]]) {
      const { stdout, stderr } = await podbreak([...command, service.target, "--source", checkout]);
      expect(stdout).toContain("noise");
      expect(stdout + stderr, command.join(" ")).not.toMatch(/[^\P{Cc}\n\t]/u);
    }
  });

  it("cannot flood a client: a long log is cut to its last lines, and says so", async () => {
    await service.get("/flood");
    const result = await mcp.call("logs", { container: service.target, tail: 100_000 });
    expect(Buffer.byteLength(JSON.stringify(result))).toBeLessThan(LARGE_REPLY_BYTES / 2);
    expect(result).toMatchObject({ truncated: true, notes: [expect.stringContaining("cut: logs")] });
    expect(result.logs).toMatch(/^\.\.\.\nline \d+ /);
    expect(result.logs).toContain("line 3999 ");
  });

  it("shows a frame of huge values in under 16 KB", async () => {
    const { file, line } = at("huge");
    const result = await mcp.call("snapshot", {
      container: service.target,
      at: [`${file}:${line}`],
      request: "GET /huge",
    });
    expect(localsOf(result.snapshots[0])).toEqual({
      text: expect.stringMatching(/^'x+\.\.\.$/),
      table: expect.stringMatching(/^\{0: None, .*\.\.\.$/),
      cycle: "[[...]]",
      broken: "<Broken>",
    });
    expect(Buffer.byteLength(JSON.stringify(result))).toBeLessThan(16_384);
  });

  it("gets names, paths and expressions as data", async () => {
    const nasty = `'"; open("/tmp/ran", "w") # $(touch /tmp/ran) \`touch ${folder}/ran\`\n`;
    const container = service.target;
    const calls = [
      mcp.attempt("status", { container: nasty }),
      mcp.attempt("status", { container, python_bin: "/usr/bin/touch" }),
      mcp.attempt("snapshot", { container, at: [`${nasty}.py:1`] }),
      mcp.attempt("snapshot", { container, exception: nasty }),
    ];
    for (const { error } of await Promise.all(calls)) expect(error.code).toMatch(/INVALID_ARGUMENT|SOURCE_NOT_MAPPED/);
    await mcp.call("breakpoint_plan", {
      container,
      python_bin: `${nasty}/python`,
      path_mappings: [{ local_root: checkout, remote_root: `/${nasty}` }],
    });
    expect(await service.exec("ls", "-A", "/tmp")).toBe("");
    expect(existsSync(join(folder, "ran"))).toBe(false);
  });

  it("lets no other process talk to the agent, even with the token, and holds no file to replace", async () => {
    const signal = new AbortController().signal;
    const [instance] = await parseTarget(service.target, { folder }).find(signal);
    if (!instance) throw new Error("The container has gone.");
    const relay = await startRelay(instance, undefined, signal);
    try {
      const channel = relay.link.newChannel();
      const invitation = await relay.link.call("invite", { channel: channel.id });
      await relay.supplyAgent({ digest: "0".repeat(16), bundle: bundle("importer.py", "podbreak_agent") });
      const admitted = relay.link.call("admit", { channel: channel.id, pid: 1, timeout: 50 });
      const knock = (user: string) =>
        docker("exec", "--user", user, service.name, "python", "-Bc", STRANGER, invitation.replace("call_back", ""));
      expect(await Promise.all(["2000", "1000"].map(knock))).toEqual(["[b'']", "[b'']"]);

      await relay.call("inject", { pid: 1, source: `${pythonSource("payload.py")}\n${invitation}\n`, timeout: 10 });
      await admitted; // so the strangers were turned away from a socket that does let the worker in
      expect(await knock("2000")).toBe("[b'']");
      expect((await docker("diff", service.name)).split("\n").filter((line) => /podbreak|pydev/.test(line))).toEqual(
        [],
      );
    } finally {
      await relay.close();
    }
  });
});
