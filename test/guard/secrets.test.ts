import { appendFileSync, cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { TestEditor } from "../editor/client.js";
import { dockerLack } from "../support/docker.js";
import { suiteFolder } from "../support/folders.js";
import { REPOSITORY } from "../support/lab.js";
import { type Answer, localsOf, Mcp } from "../support/mcp.js";
import { about, podbreak, podbreakJson, start } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { type ContainerService, startContainer } from "../support/service.js";
import { at, CARELESS, MARKER, ROUTES } from "./careless.js";

describeUnless(dockerLack, "a service that is careless with secrets", () => {
  const folder = suiteFolder();
  const LOGIN = `/login?token=query-${MARKER}`;
  let service: ContainerService;
  beforeAll(async () => {
    service = await startContainer(CARELESS);
    await service.get(LOGIN);
  });
  afterAll(() => service?.stop());
  const isInjected = async () => JSON.parse((await service.get("/state")).body).injected;

  it("is not injected by any tool that --allow read lists, and the others are refused by name", async () => {
    await using mcp = await Mcp.on(service, ["--allow", "read"]);
    const { tools } = await mcp.client.listTools();
    const worked = [];
    for (const { name, inputSchema, annotations } of tools) {
      const known: Answer = { container: service.target, file: "routes.py", text: "request." };
      const input = Object.fromEntries((inputSchema.required ?? []).map((field) => [field, known[field]]));
      if (name === "debugpy_recording") input.file = join(REPOSITORY, "test/recording/samples/format-1.json");
      const { ok, error } = await mcp.attempt(name.replace("debugpy_", ""), input);
      if (ok) worked.push(name);
      else expect(error.code, name).toBe("NO_SESSION");
      expect(annotations).toMatchObject({ readOnlyHint: true, destructiveHint: false });
    }
    expect(worked).toEqual(expect.arrayContaining(["debugpy_status", "debugpy_context", "debugpy_breakpoint_plan"]));
    for (const name of ["attach", "session_start", "snapshot", "record", "stacks", "profile", "heap", "patch"]) {
      expect((await mcp.attempt(name, { container: service.target })).error.code).toBe("POLICY_DENIED");
    }
    const { capabilities } = await mcp.call("status", { container: service.target });
    expect(capabilities).toMatchObject({ plan: true, attach: false, snapshot: false, editor: false, redaction: true });
    expect(await isInjected()).toBe(false);
  });

  it("gives no secret to any tool, note, progress message or audit line", async () => {
    const audit = join(folder, "audit.jsonl");
    await using mcp = await Mcp.on(service, ["--audit-log", audit]);
    const container = service.target;
    const uncalled = new Set((await mcp.client.listTools()).tools.map(({ name }) => name));
    const call = async (tool: string, input: Answer = {}): Promise<Answer> => {
      const [name, progress] = [`debugpy_${tool}`, [] as unknown[]];
      const reply = await mcp.client.callTool({ name, arguments: input }, undefined, {
        onprogress: (each) => progress.push(each),
      });
      expect(JSON.stringify([reply, progress]), name).not.toContain(MARKER);
      uncalled.delete(name);
      return reply.structuredContent;
    };

    expect((await call("logs", { container })).logs).toContain("refused [redacted]; Authorization: Bearer [redacted]");
    expect((await call("breakpoint_plan", { container })).targets[0].function).toBe("login");
    const context = await call("context", { container });
    expect(context.processes[0].cmd).toContain("--api-key [redacted] --broker=amqp://ann:[redacted]@mq");
    expect(context).toMatchObject({ redacted: true, env_subset: { PYTHON_TOKEN: "[redacted]" } });
    const { snapshots } = await call("snapshot", { container, exception: "RuntimeError", request: `GET ${LOGIN}` });
    expect(snapshots[0].exception.message).toContain("no access with [redacted] for postgres://ann:[redacted]@db");
    const { recording } = await call("record", { container, at: "login", request: `GET ${LOGIN}` });
    expect(recording.exceptions[0].message).toContain("no access with [redacted] for postgres://ann:[redacted]@db");
    for (let step = 1; step <= recording.steps; step++)
      expect((await call("recording", { recording_id: recording.id, step })).ok).toBe(true);
    for (const tool of ["profile", "heap"]) expect((await call(tool, { container, duration_s: 1 })).ok).toBe(true);
    expect((await call("stacks", { container, locals: true, all: true })).ok).toBe(true);
    for (const tool of ["status", "attach"]) expect((await call(tool, { container })).ok).toBe(true);
    expect(await isInjected()).toBe(true);

    const { line } = at("login");
    await call("set_breakpoint", { file: "routes.py", line: line + 1, log_message: "{password} {account} {token}" });
    await call("set_breakpoint", { ...at("login"), condition: 'token == "inline-S3CRET"' });
    const reply = service.get(LOGIN);
    const { stop } = await call("wait_for_stop");
    expect(localsOf(stop)).toMatchObject({
      password: "[redacted]",
      alias: "'[redacted]'",
      token_count: "42",
      pwd: "'/app'",
    });
    expect(stop.source).toContain('token = "[redacted]"');
    expect((await call("source", { file: "routes.py", line })).source).toContain(
      'password = os.environ["DB_PASSWORD"]',
    );
    for (const scope of ["locals", "globals"]) expect((await call("variables", { scope })).ok).toBe(true);
    for (const pending = stop.locals.filter(({ ref }: Answer) => ref); pending.length > 0; ) {
      pending.push(...(await call("variables", { ref: pending.pop().ref })).variables.filter(({ ref }: Answer) => ref));
    }
    for (const expression of [
      "password",
      "alias",
      "account",
      "vars(account)",
      "locals()",
      "dict(os.environ)",
      "sys.argv",
    ]) {
      expect(await call("evaluate", { expression }), expression).toMatchObject({ ok: true, redacted: true });
    }
    expect((await call("evaluate", { expression: "int(password)" })).error.message).toContain("[redacted]");
    expect((await call("evaluate", { expression: "len(password)" })).result).toBe(`${CARELESS.env.DB_PASSWORD.length}`);
    for (const tool of ["threads", "session_status", "list_breakpoints", "step_over", "continue"]) await call(tool);
    await reply;
    expect(JSON.stringify(await call("output"))).toContain("[redacted] Account(name='ann'");
    for (const { uri } of (await mcp.client.listResources()).resources) {
      expect(JSON.stringify(await mcp.client.readResource({ uri }))).not.toContain(MARKER);
    }
    await call("session_stop");
    const code = "import os, sys\nvalue = os.environ['DB_PASSWORD']\nprint(value, sys.argv)\nraise ValueError(value)";
    for (const each of [code, "import os; dict(os.environ)", "import os; os.environ['DB_PASSWORD']"])
      expect(JSON.stringify((await call("exec", { container, code: each })).results)).toContain("[redacted]");
    const source = join(folder, "checkout");
    cpSync(CARELESS.app.folder, source, { recursive: true });
    appendFileSync(join(source, "routes.py"), '\nLIMIT = int(os.environ["DB_PASSWORD"])\n');
    expect((await call("patch", { container, source })).refused[0].reason).toContain("[redacted]");
    const launched = await call("launch", { container, code, args: CARELESS.args });
    expect(launched.stop.exception.message).toBe("[redacted]");
    expect((await call("restart")).stopped).toBe(true);
    await call("continue");
    await vi.waitFor(
      async () => expect(JSON.stringify(await call("output"))).toContain("'--api-key', '[redacted]'"),
      60_000,
    );
    for (const tool of ["debugpy_logs", "cleanup"]) await call(tool, { container });
    for (const name of uncalled) await call(name.replace("debugpy_", ""));

    const lines = readFileSync(audit, "utf8");
    expect(lines).toContain("/login?token=[redacted]");
    expect(lines).not.toContain(MARKER);
  });

  it("gives no secret to any command, unless --no-redact asks", async () => {
    const snapshot = [
      "snapshot",
      ...about(service),
      "--at",
      `routes.py:${at("login").line}`,
      "--request",
      `GET ${LOGIN}`,
    ];
    const commands = [
      ["logs", ...about(service)],
      ["plan", ...about(service), "-o", "wide"],
      ["describe", ...about(service), "-o", "yaml"],
      snapshot,
      ["logs", `postgres://ann:${MARKER}@db`, "-v"],
    ];
    for (const command of commands) {
      const { stdout, stderr } = await podbreak(command);
      expect(stdout + stderr, command[0]).toContain("[redacted]");
      expect(stdout + stderr, command[0]).not.toContain(MARKER);
    }
    const { snapshots } = await podbreakJson([...snapshot, "--no-redact"]);
    expect(localsOf(snapshots[0]).password).toBe(`'${CARELESS.env.DB_PASSWORD}'`);
  });

  it("shows an editor the values that it masks for an agent at the same stop", async () => {
    await using mcp = await Mcp.on(service);
    const { port } = await mcp.call("attach", { container: service.target });
    await using editor = await TestEditor.connect(port, { [ROUTES]: [{ line: at("login").line }] });
    const reply = service.get(LOGIN);
    expect((await editor.stopped()).locals.password.value).toContain(MARKER);
    expect(JSON.stringify([await mcp.stop(), await mcp.call("variables")])).not.toContain(MARKER);
    await mcp.call("continue");
    await reply;
  });

  it("gives no secret to the prompt", async () => {
    await using prompt = await start(["attach", ...about(service), "-b", `routes.py:${at("login").line}`]);
    await prompt.until(/Waiting for a request/);
    const reply = service.get(LOGIN);
    prompt.child.stdin.end("p password\np account\nlist\ncontinue\n");
    await Promise.all([prompt.exited, reply]);
    expect(prompt.stdout).toContain("Account(name='ann', api_key=[redacted]");
    expect(prompt.stdout + prompt.stderr).not.toContain(MARKER);
  });
});
