import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { suiteFolder } from "../support/folders.js";
import { type Answer, Mcp } from "../support/mcp.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type LocalService, markIn, startLocal } from "../support/service.js";
import { freePort } from "../support/services/local.js";

const python = anyPython();
const file = join(APPS.stdlib.folder, "routes.py");
const { line } = markIn(file, "sync");

describeUnless(python.lack, "an MCP server on a running service", () => {
  const folder = suiteFolder();
  let service: LocalService;
  let mcp: Mcp;
  let port: number;

  beforeAll(async () => {
    writeFileSync(join(folder, "policy.yaml"), "tools:\n  debugpy_dap_request: allow\n");
    service = await startLocal({ app: APPS.stdlib, python: python.path });
    port = await freePort();
    mcp = await Mcp.start(["--source", service.source, "--policy", join(folder, "policy.yaml")], {
      DEBUGPY_MCP_PORT: `${port}`,
      DEBUGPY_MCP_DEBUGPY_LOG_DIR: folder,
      DEBUGPY_MCP_HOST: "0.0.0.0",
      DEBUGPY_MCP_SHELL: "sh",
      DEBUGPY_MCP_METHOD: "persist",
    });
  });
  afterAll(async () => {
    await mcp?.close();
    await service?.stop();
  });

  /** Calls a tool, and checks that the result has these fields. */
  async function call(tool: string, input: object, fields: string): Promise<Answer> {
    const result = await mcp.call(tool, input);
    expect(Object.keys(result), tool).toEqual(expect.arrayContaining(["ok", "notes", ...(fields.match(/\w+/g) ?? [])]));
    return result;
  }

  it("serves a client written for debugpy-mcp, with its arguments and fields", async () => {
    const container = service.target;
    const where = { container, port, host: "0.0.0.0", python_bin: python.path };
    const { suggested_pid: pid, candidate_processes } = await call(
      "status",
      where,
      "container port host container_running debugpy_installed debugpy_listening mapped_port",
    );
    expect(candidate_processes).toMatchObject([{ pid: service.pid, ppid: process.pid, kind: "python" }]);
    await call(
      "context",
      { container, port },
      "working_dir python_version debugpy_version processes suggested_pid ports_snapshot env_subset",
    );
    const options = { pid, wait_for_client: false, log_to: "/tmp/debugpy-logs", configure_subprocess: false };
    const attached = await call("attach", { ...where, ...options }, "mapped_port command stdout stderr next_steps");
    expect(attached).toMatchObject({ container, port, pid, attached: true, already_listening: false });

    const address = { host: "localhost", port };
    expect((await call("connect", address, "host port next_steps")).listening).toBe(true);
    const started = await call(
      "session_start",
      { ...address, container, path_mappings: null },
      "method breakpoints path_mappings",
    );
    expect(started).toMatchObject({ connected: true, stopped_thread_id: null });
    const { id } = await call("set_breakpoint", { ...address, file, line, condition: null }, "file line verified");
    expect((await call("list_breakpoints", address, "")).breakpoints).toMatchObject([
      { id, file, line, verified: true },
    ]);

    // debugpy-mcp has no call that waits for a stop, so its clients poll.
    const reply = service.get("/sync/4");
    const status = () => call("session_status", address, "stopped_frame_id");
    await expect.poll(async () => (await status()).stopped_thread_id, { timeout: 30_000 }).not.toBeNull();
    const { stopped_thread_id: thread_id, stopped_frame_id: frame_id } = await status();
    const { threads } = await call("threads", address, "");
    expect(threads.find(({ id }: Answer) => id === thread_id).frames[0]).toMatchObject({
      id: frame_id,
      name: "sync_handler",
      file,
      line,
    });
    const { variables } = await call("variables", { ...address, frame_id, scope: "Locals" }, "frame_id scope");
    expect(variables).toContainEqual({ name: "number", value: "4", type: "int" });
    const question = { ...address, expression: "number + 1", frame_id: null, context: "watch" };
    expect(await call("evaluate", question, "expression")).toMatchObject({ result: "5", type: "int" });
    for (const tool of ["step_in", "step_over", "step_out"]) {
      const stepped = await call(tool, { ...address, thread_id }, "host port command stopped_frame_id");
      expect(stepped).toMatchObject({ stopped: true, stopped_thread_id: thread_id, stopped_reason: "step" });
    }
    await call("remove_breakpoint", { ...address, breakpoint_id: id }, "");
    await call("continue", { ...address, thread_id }, "host port");
    expect((await reply).status).toBe(200);

    writeFileSync(join(folder, "debugpy.server-1.log"), "one\ntwo\n");
    const logs = await call("debugpy_logs", { container, tail: 200 }, "container");
    expect(logs).toMatchObject({ log_dir: folder, files: [join(folder, "debugpy.server-1.log")] });
    expect(logs.logs).toContain(`stopped (breakpoint) at ${file}:${line}`);
    expect(logs.logs).toMatch(/one\ntwo$/);
    await call("session_stop", address, "");
  });

  it("answers a raw DAP request, with secrets masked and references that last between calls", async () => {
    await mcp.call("attach", { container: service.target });
    const raw = (command: string, args: object) => mcp.call("dap_request", { command, arguments: args });
    await raw("setBreakpoints", { source: { path: file }, breakpoints: [{ line }] });
    const reply = service.get("/sync/4");
    const { thread_id: threadId } = await mcp.stop();
    const { body } = await raw("evaluate", { expression: '{"a": 1, "password": "hunter" + "2hunter2"}' });
    const listed = await raw("variables", { variablesReference: body.variablesReference });
    expect(listed.body.variables[0]).toMatchObject({ name: "'a'", value: "1" });
    expect(JSON.stringify([body, listed])).not.toContain("hunter2hunter2");
    expect(await raw("goto", { threadId })).toMatchObject({ success: false, message: expect.stringContaining("goto") });
    await raw("disconnect", {});
    expect((await reply).status).toBe(200);
    expect((await raw("threads", {})).success).toBe(true);
    await mcp.call("session_stop");
  });
});
