import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { delimiter, join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { DebugpyClient } from "../../src/agent/listener/client.js";
import { TestEditor } from "../editor/client.js";
import { suiteFolder } from "../support/folders.js";
import { type Answer, localsOf, Mcp } from "../support/mcp.js";
import { podbreak } from "../support/podbreak.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, fixture, type LocalService, markIn, startLocal } from "../support/service.js";
import { freePort } from "../support/services/local.js";
import { listening, stockDebugpy } from "./debugpy.js";

const python = anyPython();
const running = join(APPS.stdlib.folder, "routes.py");

describeUnless(python.lack, "a debugpy that is already listening", () => {
  // A checkout in another folder, with three more lines than the code that runs.
  const checkout = suiteFolder();
  const file = join(checkout, "routes.py");
  const at = (mark: string) => markIn(file, mark);
  let service: LocalService;
  let mcp: Mcp;
  let port: number;
  const attach = (more: object = {}) => mcp.call("attach", { container: `tcp/127.0.0.1:${port}`, ...more });

  beforeAll(async () => {
    writeFileSync(file, readFileSync(running, "utf8").replace("import json", "# one\n# two\n# three\nimport json"));
    port = await freePort();
    const env = { PYTHONPATH: await stockDebugpy() };
    service = await startLocal({ app: listening(APPS.stdlib, port), python: python.path, env });
    mcp = await Mcp.start(["--source", checkout], { DEBUGPY_MCP_PORT: `${port}` });
  });
  afterEach(() => mcp.attempt("session_stop"));
  afterAll(async () => {
    await mcp?.close();
    await service?.stop();
  });

  it("is found by connect, and debugged by session_start with proved mappings and translated lines", async () => {
    expect(await mcp.call("connect")).toMatchObject({ host: "localhost", port, listening: true });
    expect(await mcp.call("session_start", { host: "127.0.0.1", port })).toMatchObject({
      port,
      path_mappings: [{ local_root: checkout, remote_root: APPS.stdlib.folder }],
      workers: [{ pid: service.pid, way_in: "listener" }],
    });
    await mcp.call("set_breakpoint", { ...at("sync"), port });
    const reply = service.get("/sync/4");
    const stop = await mcp.stop();
    expect(stop).toMatchObject({ ...at("sync"), function: "sync_handler", reason: "breakpoint" });
    expect(localsOf(stop)).toEqual({ number: "4", label: "'sync-4'" });

    expect((await mcp.call("step_in")).stop).toMatchObject({ ...at("double"), reason: "step" });
    await mcp.call("evaluate", { expression: "number = 50" });
    const { ref } = await mcp.call("evaluate", { expression: "list(range(12))" });
    expect((await mcp.call("variables", { ref, start: 1, count: 1 })).variables).toMatchObject([
      { name: "1", value: "1" },
    ]);
    expect((await mcp.attempt("evaluate", { expression: "1 / 0" })).error).toMatchObject({
      code: "EVALUATION_FAILED",
      message: "ZeroDivisionError: division by zero",
    });
    await mcp.call("continue");
    expect(JSON.parse((await reply).body).result).toBe(100);
  });

  it("is named as the way in by describe and status, which leave it listening", async () => {
    const container = service.target;
    expect((await podbreak(["describe", container, "--source", checkout])).stdout).toMatch(
      /Way in: +the debugpy that already listens/,
    );
    expect((await mcp.call("context", { container })).instances).toMatchObject([{ way_in: "listener" }]);
    expect(await mcp.call("status", { container, port })).toMatchObject({
      debugpy_listening: true,
      capabilities: { way_in: "listener", attach: true },
    });
    expect((await mcp.call("attach", { container })).workers).toMatchObject([{ way_in: "listener" }]);
  });

  it("holds and resumes threads one at a time", async () => {
    await attach({ breakpoints: [`routes.py:${at("sync").line}`] });
    const first = service.get("/sync/1");
    const { thread_id } = await mcp.stop();
    expect((await service.get("/health")).status).toBe(200);
    const second = service.get("/sync/2");
    const held = async () => (await mcp.call("session_status")).stops;
    await expect.poll(held, { timeout: 30_000 }).toHaveLength(2);

    await mcp.call("continue", { thread_id });
    expect((await first).status).toBe(200);
    expect((await mcp.call("evaluate", { expression: "number" })).result).toBe("2");
    await mcp.call("session_stop");
    expect((await second).status).toBe(200);
  });

  it("resumes a thread at its deadline", async () => {
    await attach({ max_pause_s: 0.3, breakpoints: ["double"] });
    expect((await service.get("/sync/1")).status).toBe(200);
    expect((await mcp.call("wait_for_stop")).stop.resumed).toContain("pause limit");
  });

  it("goes on listening after many clients have left, some of them in the middle of the handshake", async () => {
    const listener = { name: "debugpy", dial: async () => connect(port, "127.0.0.1") };
    for (let cycle = 0; cycle < 12; cycle++) {
      await DebugpyClient.attach(listener, { mappings: [] }, AbortSignal.timeout(1 + cycle * 15)).then(
        (client) => client.close(),
        (error) => expect(error.name).toBe("TimeoutError"),
      );
      expect((await attach()).workers).toMatchObject([{ pid: service.pid }]);
      await mcp.call("session_stop");
    }
  });

  it("goes on listening after a client has left before a slow adapter has greeted it", async () => {
    const port = await freePort();
    const env = { PYTHONPATH: [fixture("slow-adapter"), await stockDebugpy()].join(delimiter) };
    await using slow = await startLocal({ app: listening(APPS.stdlib, port), python: python.path, env });
    const listener = { name: "debugpy", dial: async () => connect(port, "127.0.0.1") };
    await expect(DebugpyClient.attach(listener, { mappings: [] }, AbortSignal.abort("left"))).rejects.toBe("left");
    expect((await attach({ container: `tcp/127.0.0.1:${port}` })).workers).toMatchObject([{ pid: slow.pid }]);
  });

  it("keeps an agent's and an editor's breakpoints apart on one line, and takes logpoints and exceptions", async () => {
    const { launch_configuration } = await attach();
    const { line } = at("sync");
    await using editor = await TestEditor.connect(launch_configuration.connect.port, {
      [file]: [{ line, logMessage: "editor {number}" }],
    });
    await mcp.call("set_breakpoint", { ...at("sync"), condition: "number == 2" });
    await mcp.call("set_breakpoint", { ...at("double"), log_message: "agent {number}" });
    await service.get("/sync/1");
    await editor.event("output", ({ output }) => output === "agent 1\n");
    expect((await mcp.call("output")).entries.map(({ text }: Answer) => text)).toEqual(["editor 1", "agent 1"]);
    void service.get("/sync/2");
    expect((await editor.stopped()).locals.number.value).toBe("2");
    await mcp.call("continue");

    await mcp.call("set_breakpoint", { exception: "ArithmeticError" });
    void service.get("/fail");
    expect(await mcp.stop()).toMatchObject({ ...at("fail"), exception: { type: "ZeroDivisionError" } });
  });

  it("is the way into its process, and is left as it was for the next client", async () => {
    const attached = await mcp.call("attach", { container: service.target, breakpoints: ["double"] });
    expect(attached).toMatchObject({ already_listening: true, workers: [{ way_in: "listener" }] });
    expect(attached.port).not.toBe(port);
    await mcp.call("session_stop", { port });
    expect((await service.get("/sync/1")).status).toBe(200);

    await using stock = await TestEditor.connect(port, { [running]: [{ line: markIn(running, "sync").line }] });
    void service.get("/sync/1");
    expect(await stock.stopped()).toMatchObject({ allThreadsStopped: true, top: { source: { path: running } } });
    expect((await mcp.attempt("attach", { container: service.target })).error.code).toBe("ALREADY_ATTACHED");
    expect(await service.logs()).not.toMatch(/pydev/);
  });

  it("says so when nothing, or something else, is at the address", async () => {
    const other = await freePort();
    const codeOf = async (tool: string, input: object) => (await mcp.attempt(tool, input)).error.code;
    expect(await codeOf("session_start", { port: other })).toBe("NO_SESSION");
    expect(await codeOf("attach", { container: `tcp/127.0.0.1:${other}` })).toBe("TARGET_NOT_FOUND");
    expect(await codeOf("attach", { container: "tcp/127.0.0.1:70000" })).toBe("INVALID_ARGUMENT");
    expect(await codeOf("stacks", { container: `tcp/127.0.0.1:${port}` })).toBe("INVALID_ARGUMENT");

    const web = createServer().listen(other, "127.0.0.1");
    await once(web, "listening");
    expect(await mcp.call("connect", { host: "127.0.0.1", port: other })).toMatchObject({ listening: false });
    expect(await codeOf("attach", { container: `tcp/127.0.0.1:${other}` })).toBe("INVALID_ARGUMENT");
    web.close();
  });
});
