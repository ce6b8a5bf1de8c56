import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { docker, dockerLack } from "../support/docker.js";
import { suiteFolder } from "../support/folders.js";
import { Mcp } from "../support/mcp.js";
import { about, podbreak, podbreakJson } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type ContainerService, startContainer } from "../support/service.js";
import { uniqueName } from "../support/services/shape.js";
import { at, mark, SITUATIONS } from "../support/situations.js";

const failure = (code: string, message: RegExp, status = 1) => ({
  ok: false,
  status,
  error: { code, message: expect.stringMatching(message), hint: expect.stringMatching(/\w/) },
});

describe("a bad command line", () => {
  it.each([
    [["attach", "api", "--pland"], /Unknown option '--pland'/],
    [["attach"], /No target/],
    [["attach", "compose/a/b/c"], /is not a target/],
    [["attach", "api", "-b", "routes.py"], /is not a location/],
    [["attach", "api", "--max-pause", "soon"], /Expected a duration/],
    [["describe", "api", "--source", "/no/such/folder"], /is not a folder/],
    [["describe", "api", "--map", "src"], /LOCAL=REMOTE/],
    [["port-forward", "api", "70000"], /is not a port/],
    [["snapshot", "api", "--request", "orders"], /is not a request/],
    [["atach", "api"], /Unknown command/],
  ])("%j is a usage error", async (args, message) => {
    expect(await podbreakJson(args)).toMatchObject(failure("INVALID_ARGUMENT", message, 2));
  });

  it("names the valid options, on stderr", async () => {
    const { stdout, stderr } = await podbreak(["attach", "api", "--pland"]);
    expect(stdout).toBe("");
    expect(stderr).toMatch(/Did you mean --plan\?.*--break, --plan, .*--pid/);
  });

  it("is refused over MCP with the valid names", async () => {
    await using mcp = await Mcp.start();
    const { error } = await mcp.attempt("logs", { container: "api", tails: 3 });
    expect(error).toMatchObject({
      code: "INVALID_ARGUMENT",
      message: expect.stringContaining("tails"),
      hint: expect.stringContaining("tail"),
    });
    expect((await mcp.attempt("threads")).error.code).toBe("NO_SESSION");
  });
});

describe("no engine", () => {
  const folder = suiteFolder();

  it("is reported with the endpoint that was tried", async () => {
    const env = { DOCKER_HOST: `unix://${folder}/missing.sock` };
    expect(await podbreakJson(["attach", "api"], { env })).toMatchObject(
      failure("RUNTIME_UNREACHABLE", /missing\.sock \(DOCKER_HOST\)/),
    );
  });

  it("is reported when the socket never answers", async () => {
    const server = createServer().listen(`${folder}/mute.sock`).unref();
    await once(server, "listening");
    const env = { DOCKER_HOST: `unix://${folder}/mute.sock` };
    expect(await podbreakJson(["get"], { env })).toMatchObject(failure("RUNTIME_UNREACHABLE", /no answer/));
    server.close();
  });
});

describeUnless(dockerLack, "a target that cannot be debugged", () => {
  const idle = { ...SITUATIONS, command: ["sleep", "infinity"], workers: 0 };

  it.each([
    ["has no Python", { app: idle, image: "no-python" as const }, "NO_PYTHON", /No Python interpreter/],
    ["runs no Python", { app: idle }, "NO_PYTHON", /No Python process/],
    ["has Python 3.8", { app: APPS.stdlib, image: "python3.8" as const }, "UNSUPPORTED_PYTHON", /has Python 3\.8\.\d+/],
  ])("is refused if it %s", async (_, options, code, message) => {
    await using service = await startContainer(options);
    expect(await podbreakJson(["attach", ...about(service)])).toMatchObject(failure(code, message));
    expect((await docker("top", service.name)).trim().split("\n")).toHaveLength(2);
  });

  it("is refused if two Compose projects have that service", async () => {
    const name = uniqueName();
    const replicaOf = (project: string) => {
      const labels = { project, service: name, oneoff: "False" };
      return startContainer({
        app: idle,
        runFlags: Object.entries(labels).map(([key, value]) => `--label=com.docker.compose.${key}=${value}`),
      });
    };
    await using _blue = await replicaOf("blue");
    await using _green = await replicaOf("green");
    const result = await podbreakJson(["attach", `compose/${name}`]);
    expect(result).toMatchObject(failure("AMBIGUOUS_TARGET", /2 Compose projects/));
    expect(result.error.details.candidates).toEqual([`compose/blue/${name}`, `compose/green/${name}`]);
  });
});

describeUnless(dockerLack, "bad input about a running container", () => {
  let service: ContainerService;
  beforeAll(async () => {
    service = await startContainer({ app: SITUATIONS });
  });
  afterAll(() => service?.stop());

  it("gets a suggestion for a mistyped name", async () => {
    const result = await podbreakJson(["describe", `${service.name}x`]);
    expect(result).toMatchObject(failure("TARGET_NOT_FOUND", /No container or Compose service/));
    expect(result.error.hint).toBe(`Did you mean ${service.target}?`);
  });

  it("is refused for a file outside the mapping, and for a debugpy that is not the pinned one", async () => {
    const attach = (...flags: string[]) => podbreakJson(["attach", ...about(service), ...flags]);
    expect(await attach("-b", `${import.meta.filename}:1`)).toMatchObject(failure("SOURCE_NOT_MAPPED", /bad-input/));
    expect(await attach("--debugpy", service.source)).toMatchObject(failure("DEBUGPY_UNAVAILABLE", /is not debugpy/));
    expect(await attach("--pid", "9999")).toMatchObject(failure("TARGET_NOT_FOUND", /no Python process 9999/));
    expect(await podbreakJson(["snapshot", ...about(service), "--at", at("double"), "--if", "1 +"])).toMatchObject(
      failure("INVALID_ARGUMENT", /not a Python expression/, 2),
    );
  });

  it("leaves the session usable after stale ids and moves that cannot be made", async () => {
    await using mcp = await Mcp.attached(service);
    const code = async (name: string, input = {}) => (await mcp.attempt(name, input)).error?.code;
    expect([await code("step_over"), await code("continue"), await code("variables")]).toEqual(
      Array(3).fill("NOT_STOPPED"),
    );
    expect(await code("set_breakpoint", { ...mark("double"), line: 9999 })).toBe("INVALID_ARGUMENT");
    expect(await code("set_breakpoint", { ...mark("double"), condition: "if" })).toBe("INVALID_ARGUMENT");
    expect(await code("pause", { thread_id: 999 })).toBe("INVALID_ARGUMENT");
    expect((await mcp.call("list_breakpoints")).breakpoints).toEqual([]);

    await mcp.call("set_breakpoint", { function: "double" });
    const reply = service.get("/plain/1");
    const { frames } = await mcp.stop();
    await mcp.call("step_over");
    expect(await code("evaluate", { expression: "1", frame_id: frames[0].id })).toBe("NOT_STOPPED");
    await mcp.call("continue");
    expect([(await reply).status, await service.logs()]).toEqual([200, ""]);
  });

  it("is refused once the container is paused or stopped, and cleanup still does not fail", async () => {
    await docker("pause", service.name);
    expect(await podbreakJson(["attach", ...about(service)])).toMatchObject(failure("TARGET_NOT_RUNNING", /paused/));
    await docker("unpause", service.name);
    await docker("kill", service.name);
    await docker("wait", service.name);
    expect(await podbreakJson(["attach", ...about(service)])).toMatchObject(failure("TARGET_NOT_RUNNING", /exited/));
    expect(await podbreakJson(["cleanup", service.target])).toMatchObject({ ok: true, removed: [], errors: [] });
    expect(await podbreakJson(["cleanup", uniqueName()])).toMatchObject({
      ok: true,
      errors: [expect.stringContaining("No container")],
    });
  });
});
