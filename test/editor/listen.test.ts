import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { suiteFolder } from "../support/folders.js";
import { serve } from "../support/gateway.js";
import { Mcp } from "../support/mcp.js";
import { start } from "../support/podbreak.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type LocalService, markIn, startLocal } from "../support/service.js";
import { freePort } from "../support/services/local.js";
import { TestEditor } from "./client.js";

const python = anyPython();

describeUnless(python.lack, "opening the endpoint", () => {
  const checkout = suiteFolder();
  const file = join(checkout, "routes.py");
  let service: LocalService;

  beforeAll(async () => {
    writeFileSync(file, `# added\n# since the build\n${readFileSync(join(APPS.stdlib.folder, "routes.py"))}`);
    service = await startLocal({ app: APPS.stdlib, python: python.path });
  });
  afterAll(() => service?.stop());

  it("attach --listen moves off a taken port, writes launch.json, and serves with no input until Ctrl-C", async () => {
    const { port: taken } = await serve(createServer());
    await using cli = await start(["attach", service.target, "--listen", `${taken}`, "--write-launch"], {
      cwd: checkout,
    });
    cli.child.stdin.end();
    const printed = await cli.until(/Ctrl-C detaches/);
    const [configuration] = JSON.parse(readFileSync(join(checkout, ".vscode/launch.json"), "utf8")).configurations;
    const { port } = configuration.connect;
    expect(port).not.toBe(taken);
    expect(printed).toContain(JSON.stringify(configuration, null, 2));
    expect(printed).toContain(`type = "server", host = "127.0.0.1", port = ${port}`);
    expect(printed).toContain("\ndap.defaults.podbreak.auto_continue_if_many_stopped = false\n");
    expect(printed).toContain(`(dape '(host "127.0.0.1" port ${port} :type "debugpy" :request "attach"))`);

    const { line } = markIn(file, "sync");
    await using editor = await TestEditor.connect(port, { [file]: [{ line }] }, configuration);
    const reply = service.get("/sync/4");
    const { top, locals } = await editor.stopped();
    expect(top).toMatchObject({ line, source: { path: file } });
    expect(Object.keys(locals)).toEqual(["number", "label"]);

    cli.child.kill("SIGINT");
    await editor.event("terminated");
    expect(await cli.exited).toBe(130);
    expect((await reply).status).toBe(200);
  });

  it("serves a launched program through its exit and a restart", async () => {
    const script = join(checkout, "job.py");
    writeFileSync(script, 'total = 1\nprint("total", total)\nraise SystemExit(3)\n');
    await using mcp = await Mcp.start(["--source", checkout], { DEBUGPY_MCP_PORT: `${await freePort()}` });
    const { port } = await mcp.call("launch", { script, python_bin: python.path, stop_on_entry: true });
    await using editor = await TestEditor.connect(port, { [script]: [{ line: 2 }] });
    for (const reason of ["entry", "breakpoint"]) {
      const stop = await editor.stopped();
      expect(stop.reason).toBe(reason);
      await editor.ask("continue", { threadId: stop.threadId });
    }
    await editor.event("output", ({ output }) => output === "total 1\n");
    expect(await editor.event("exited")).toEqual({ exitCode: 3 });

    await mcp.call("restart");
    await editor.ask("continue", { threadId: (await editor.stopped()).threadId });
    expect((await editor.stopped()).top.line).toBe(2);
  });

  it("opens no port where running code is not allowed", async () => {
    await using mcp = await Mcp.on(service, ["--allow", "debug"]);
    const port = await freePort();
    expect(await mcp.call("attach", { container: service.target, port })).toMatchObject({
      port,
      launch_configuration: null,
    });
    const server = createServer().listen(port, "127.0.0.1");
    await once(server, "listening");
    server.close();
  });
});
