import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, expect, it, onTestFinished } from "vitest";
import { encodeFrame } from "../../src/dap/framing.js";
import { type Answer, Mcp } from "../support/mcp.js";
import { anyPython, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type LocalService, markIn, startLocal } from "../support/service.js";
import { freePort } from "../support/services/local.js";
import { TestEditor } from "./client.js";

const python = anyPython(WEB_MODULES);
const app = APPS.gunicornThreads;
const file = join(app.folder, "routes.py");
const at = (mark: string) => ({ line: markIn(file, mark).line });

describeUnless(python.lack, "the endpoint for editors", () => {
  let service: LocalService;
  let agent: Mcp;
  let port: number;
  const editorAt = (mark?: string, more?: object) => TestEditor.connect(port, mark ? { [file]: [at(mark)] } : {}, more);
  const status = () => agent.call("session_status");

  beforeAll(async () => {
    service = await startLocal({ app, python: python.path });
    agent = await Mcp.attached(service, { port: await freePort() });
    port = (await status()).launch_configuration.connect.port;
  });
  afterEach(async () => {
    await agent.call("remove_breakpoint", { all: true });
    expect(await status()).toMatchObject({ breakpoints: [], stops: [] });
  });
  afterAll(async () => {
    await agent?.close();
    await service?.stop();
  });

  it("stops, steps and assigns, by the session's mappings and not the editor's", async () => {
    await using editor = await editorAt("sync", { pathMappings: [{ localRoot: app.folder, remoteRoot: "/wrong" }] });
    const reply = service.get("/sync/4");
    const { threadId, ...stop } = await editor.stopped();
    expect(stop).toMatchObject({ reason: "breakpoint", allThreadsStopped: false, locals: { number: { value: "4" } } });
    expect(stop.top).toMatchObject({ ...at("sync"), source: { path: file } });
    expect(stop.top.source.sourceReference).toBeUndefined();

    await editor.ask("stepIn", { threadId });
    const inside = await editor.stopped();
    expect(inside).toMatchObject({ reason: "step", threadId, top: { name: "double" } });
    const assignment = { variablesReference: inside.scopes[0].variablesReference, name: "number", value: "10 + 1" };
    expect(await editor.ask("setVariable", assignment)).toMatchObject({ value: "11", type: "int" });
    await editor.ask("next", { threadId });
    expect((await editor.stopped()).locals.doubled.value).toBe("22");
    await editor.ask("stepOut", { threadId });
    expect((await editor.stopped()).top.name).toBe(stop.top.name);
    expect(await editor.ask("continue", { threadId })).toEqual({ allThreadsContinued: false });
    expect(JSON.parse((await reply).body).result).toBe(22);
  });

  it("serves every worker on the one port, and resumes one thread at a time", async () => {
    await using editor = await editorAt("sync");
    const { threads } = await editor.ask("threads");
    for (const { pid } of (await status()).workers) expect(JSON.stringify(threads)).toContain(`pid ${pid})`);

    const replies = [service.get("/sync/1"), service.get("/sync/2")];
    const [first, second] = [await editor.stopped(), await editor.stopped()];
    expect([first.preserveFocusHint, second.preserveFocusHint]).toEqual([false, true]);
    await editor.ask("continue", { threadId: second.threadId });
    await replies[Number(second.locals.number.value) - 1];
    expect((await status()).stops).toMatchObject([{ thread_id: first.threadId }]);
  });

  it("expands, pages, assigns in and completes values, and masks none", async () => {
    await using editor = await editorAt("sync");
    void service.get("/sync/4");
    const frameId = (await editor.stopped()).top.id;
    const evaluate = (expression: string) => editor.ask("evaluate", { frameId, expression, context: "repl" });
    await evaluate('kept = {"password": "hunter2hunter2", "rows": list(range(700))}');
    const { variablesReference } = await evaluate("kept");
    const children = await editor.list(variablesReference);
    expect(children["'password'"].value).toBe("'hunter2hunter2'");

    const rows = await editor.list(children["'rows'"].variablesReference);
    const { variablesReference: more } = rows.more;
    expect((await editor.list(more))[300]).toMatchObject({ value: "300", evaluateName: "(kept)['rows'][300]" });
    await editor.ask("setVariable", { variablesReference: more, name: "300", value: "-1" });
    expect((await evaluate("min(kept['rows'])")).result).toBe("-1");
    expect((await editor.ask("completions", { frameId, text: "1 + lab", column: 8 })).targets).toMatchObject([
      { label: "label" },
    ]);
    await expect(evaluate("missing")).rejects.toThrow(/^NameError/);
  });

  it("shows library frames, with the process's own source, when justMyCode is off", async () => {
    await using editor = await editorAt("sync", { justMyCode: false });
    void service.get("/sync/4");
    const { source } = (await editor.stopped()).frames.find(({ name }: Answer) => name === "wsgi_app");
    expect((await editor.ask("source", { source, sourceReference: source.sourceReference })).content).toContain(
      "def wsgi_app(",
    );
  });

  it("takes conditions, hit counts and logpoints, and keeps a breakpoint that is sent again", async () => {
    await using editor = await editorAt();
    const counted = { ...at("sync"), condition: "number > 1", hitCondition: "2" };
    const [first] = await editor.breakAt(file, counted);
    for (const number of [1, 2]) await service.get(`/sync/${number}`);
    const again = await editor.breakAt(
      file,
      counted,
      { ...at("sync-first"), logMessage: "got {number}" },
      { line: 9999 },
    );
    expect(again).toMatchObject([
      first,
      { verified: true },
      { verified: false, message: expect.stringContaining("9999") },
    ]);
    void service.get("/sync/3");
    expect(await editor.stopped()).toMatchObject({ hitBreakpointIds: [first.id], locals: { number: { value: "3" } } });
    await editor.event("output", ({ output }) => output === "got 3\n");
  });

  it("shows a breakpoint as unverified once it is switched off", async () => {
    await using editor = await editorAt();
    const [{ id }] = await editor.breakAt(file, { ...at("sync"), condition: "any(iter(int, 1))" });
    await service.get("/sync/1");
    expect((await editor.event("breakpoint")).breakpoint).toEqual({
      id,
      verified: false,
      message: expect.stringContaining("interrupted"),
    });
  });

  it("stops at a function, and at an exception that leaves the application", async () => {
    await using editor = await editorAt();
    await editor.ask("setFunctionBreakpoints", { breakpoints: [{ name: "double" }] });
    await editor.ask("setExceptionBreakpoints", { filters: ["userUnhandled"] });
    void service.get("/sync/4");
    expect((await editor.stopped()).top).toMatchObject(at("double"));
    void service.get("/fail");
    const { reason, threadId } = await editor.stopped();
    expect(reason).toBe("exception");
    expect(await editor.ask("exceptionInfo", { threadId })).toMatchObject({ exceptionId: "ZeroDivisionError" });
  });

  it("keeps a line's breakpoint when a function's on the same line comes and goes", async () => {
    await using editor = await editorAt("double");
    await editor.ask("setFunctionBreakpoints", { breakpoints: [{ name: "double" }] });
    await editor.ask("setFunctionBreakpoints", { breakpoints: [] });
    expect((await status()).breakpoints).toContainEqual(expect.objectContaining(at("double")));
  });

  it("pauses the one thread that is named", async () => {
    await using editor = await editorAt("sleep");
    void service.get("/sleep/0");
    const { threadId, top } = await editor.stopped();
    // The handler spins in `float(seconds)` until this file exists.
    const flag = join(tmpdir(), `podbreak-test-${crypto.randomUUID()}`);
    onTestFinished(() => rmSync(flag, { force: true }));
    const spin = `lambda _: next(0.0 for _ in iter(int, 1) if os.path.exists("${flag}"))`;
    await editor.ask("evaluate", {
      frameId: top.id,
      expression: `seconds = type("Spin", (), {"__float__": ${spin}})()`,
    });
    await editor.ask("continue", { threadId });
    await editor.ask("pause", { threadId });
    writeFileSync(flag, "");
    expect(await editor.stopped()).toMatchObject({ reason: "pause", threadId });
  });

  it("shares stops and steps with an agent, and neither erases the other's breakpoints", async () => {
    const { id } = await agent.call("set_breakpoint", { file, ...at("sync-first") });
    const reply = service.get("/sync/4");
    const { thread_id: threadId } = await agent.stop();
    await using editor = await editorAt("sync-first");
    expect((await editor.stopped()).threadId).toBe(threadId);

    await agent.call("step_over");
    expect(await editor.event("continued")).toMatchObject({ threadId });
    expect((await editor.stopped()).top).toMatchObject(at("sync"));
    await editor.ask("next", { threadId });
    expect(await agent.stop()).toMatchObject(at("sync-return"));

    await editor.breakAt(file);
    expect((await status()).breakpoints).toContainEqual(expect.objectContaining({ id }));
    await editor.breakAt(file, at("sync-first"));
    await agent.call("remove_breakpoint", { all: true });
    expect((await status()).breakpoints).toContainEqual(expect.objectContaining(at("sync-first")));

    await editor.ask("disconnect");
    expect((await status()).stops).toMatchObject([{ thread_id: threadId }]);
    await agent.call("continue");
    expect((await reply).status).toBe(200);
  });

  it("lets go of what only a killed editor had stopped or stepped", async () => {
    const editor = await editorAt("sync-first");
    const replies = [service.get("/sync/1"), service.get("/sync/2")];
    const [{ threadId }] = [await editor.stopped(), await editor.stopped()];
    await editor.ask("next", { threadId });
    editor.vanish();
    expect(await Promise.all(replies)).toMatchObject([{ status: 200 }, { status: 200 }]);
  });

  it("lets a thread run on when its step is called off, wherever the step has got to", async () => {
    await using editor = await editorAt("sync-first");
    for (let delayMs = 0; delayMs < 20; delayMs++) {
      const reply = service.get("/sync/1");
      const { threadId } = await editor.event("stopped", ({ reason }) => reason === "breakpoint");
      const step = editor.ask("next", { threadId });
      if (delayMs) await sleep(delayMs / 2);
      await Promise.all([step, editor.ask("continue", { threadId })]);
      expect((await reply).status).toBe(200);
    }
  });

  it("holds a thread that two editors stopped until both have left", async () => {
    const [one, other] = [await editorAt("sync"), await editorAt("sync")];
    const reply = service.get("/sync/1");
    await Promise.all([one.stopped(), other.stopped()]);
    await one.ask("disconnect");
    expect((await status()).stops).toHaveLength(1);
    await other.ask("disconnect");
    expect((await reply).status).toBe(200);
  });

  it.each([
    ["terminate", {}],
    ["disconnect", { terminateDebuggee: true }],
  ])("only detaches the editor on %s", async (command, args) => {
    const before = await service.ready();
    const editor = await editorAt("sync");
    await editor.ask(command, args);
    await editor.event("terminated");
    expect((await service.get("/sync/1")).status).toBe(200);
    expect((await service.ready()).sort()).toEqual(before.sort());
  });

  it("refuses bad requests, and carries on", async () => {
    await using editor = await editorAt();
    await expect(editor.ask("next", { threadId: 9999 })).rejects.toThrow("Thread 9999 is not stopped.");
    await expect(editor.ask("next", { threadId: "main" })).rejects.toThrow("threadId");
    await expect(editor.ask("variables", { variablesReference: 9999 })).rejects.toThrow("no stopped thread");
    await expect(editor.ask("constructor")).rejects.toThrow("does not support");
    await expect(editor.ask("launch", { program: file })).rejects.toThrow("for attaching");
    expect((await editor.ask("threads")).threads).not.toEqual([]);
  });

  it("drops HTTP unanswered, and takes a real client after that and after a check of the port", async () => {
    const dap = encodeFrame({
      type: "request",
      seq: 1,
      command: "setBreakpoints",
      arguments: { source: { path: file }, breakpoints: [at("sync")] },
    });
    const page = connect(port, "127.0.0.1").on("error", () => {});
    page.resume().write(`POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${dap.length}\r\n\r\n${dap}`);
    await new Promise((resolve) => page.once("close", resolve));
    expect(page.bytesRead).toBe(0);

    const check = connect(port, "127.0.0.1");
    await once(check, "connect");
    check.destroy();
    await using editor = await editorAt("sync");
    void service.get("/sync/5");
    expect((await editor.stopped()).locals.number.value).toBe("5");
  });
});
