import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { linesOf } from "../support/command.js";
import { docker, dockerLack } from "../support/docker.js";
import { localsOf, Mcp } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { type ContainerService, startContainer } from "../support/services/container.js";
import { uniqueName } from "../support/services/shape.js";
import { crashingImage, SERVICE } from "./crashing-image.js";
import { at, mark, sample, sharedServer } from "./launching.js";

describeUnless(dockerLack, "a running container", () => {
  const server = sharedServer(sample("programs"));
  const work = mark("programs/family.py", "work");
  let service: ContainerService;
  const commands = async () => linesOf(await docker("top", service.name)).slice(1);

  beforeAll(async () => {
    const command = ["python", "spawner.py"];
    service = await startContainer({ app: { folder: sample("programs"), command, workers: 0 }, readOnly: true });
  });
  afterAll(() => service.stop());

  it("runs a script that is named by its path in the checkout, and is left as it was", async () => {
    const { mcp } = server;
    const input = { container: service.target, script: sample("programs/family.py"), args: ["spawn"] };
    const { stop, command } = await mcp.call("launch", { ...input, breakpoints: [at(work)] });
    expect(command.slice(1)).toEqual(["/app/family.py", "spawn"]);
    expect(stop).toMatchObject({ ...work, instance: service.name });

    await mcp.call("session_stop");
    await vi.waitFor(async () => expect(await commands()).toEqual([expect.stringContaining("spawner.py")]), 60_000);
  });

  it("has its children debugged unless configure_subprocess is false, and is never restarted", async () => {
    const { mcp } = server;
    const finished = async () => linesOf(await service.logs()).filter((line) => line === "finished").length;
    const runChildren = async (whileRunning?: () => Promise<void>) => {
      const before = await finished();
      await docker("kill", "--signal=USR1", service.name);
      await whileRunning?.();
      await vi.waitFor(async () => expect(await finished()).toBe(before + 1), 60_000);
    };
    const input = { container: service.target, breakpoints: [at(work)] };
    await mcp.call("attach", { ...input, configure_subprocess: false });
    await runChildren();
    expect((await mcp.call("list_breakpoints")).breakpoints[0].hits).toBe(0);
    expect((await mcp.attempt("restart")).error.message).toContain("never restarts");
    await mcp.call("session_stop");

    await mcp.call("attach", { ...input, configure_subprocess: true });
    await runChildren(async () => {
      expect(localsOf(await mcp.stop()).way).toBe("'fork'");
      await mcp.call("continue");
      expect(localsOf(await mcp.stop()).way).toBe("'child'");
      await mcp.call("session_stop"); // which must let the stopped child run on
    });
    await runChildren();
    const round = ["worked by fork", "worked by child", "finished"];
    expect(linesOf(await service.logs())).toEqual([...round, ...round, ...round]);
  });
});

describeUnless(dockerLack, "a container that crashes at start-up", () => {
  const server = sharedServer(SERVICE);
  const name = uniqueName();
  const copies = async () => linesOf(await docker("ps", "--all", "--quiet", `--filter=name=${name}-podbreak`));

  beforeAll(async () => {
    const flags = [
      "--user=1000",
      "--cap-drop=ALL",
      "--env=DATABASE=db",
      "--label=role=api",
      "--publish=127.0.0.1::8000",
    ];
    await docker("run", "--detach", `--name=${name}`, ...flags, await crashingImage());
    await docker("wait", name);
  });
  afterAll(() => docker("rm", "--force", name));

  it("stops at the crash that gunicorn catches, in a copy with no ports or labels, which is then removed", async () => {
    const { stop } = await server.mcp.call("launch", { container: name, copy: true, wait_s: 50 });
    expect(stop).toMatchObject({ ...mark("service/app.py", "crash"), exception: { type: "ValueError" } });
    expect(localsOf(stop)).toEqual({ address: "'db-primary.internal'" });
    const [{ Config, HostConfig }] = JSON.parse(await docker("inspect", ...(await copies())));
    expect(HostConfig.PortBindings).toEqual({});
    expect(Config.Labels).not.toHaveProperty("role");

    expect((await server.mcp.call("continue", { wait_s: 50 })).exit_code).toBe(3);
    await server.mcp.call("session_stop");
    expect(await copies()).toEqual([]);
  });

  it("loses its copy when podbreak is killed", async () => {
    await using mcp = await Mcp.start(["--source", SERVICE]);
    await mcp.call("launch", { container: name, copy: true, code: "input()", stop_on_entry: true });
    expect(await copies()).toHaveLength(1);
    process.kill(mcp.pid, "SIGKILL");
    await vi.waitFor(async () => expect(await copies()).toEqual([]), 60_000);
  });
});
