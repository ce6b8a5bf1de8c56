import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { copyOfFolder, testFolder } from "../support/folders.js";
import { type Answer, localsOf, Mcp } from "../support/mcp.js";
import { podbreak, start } from "../support/podbreak.js";
import { markIn, type Service } from "../support/service.js";
import { catchTwenty } from "../support/the-job.js";
import { APP, type GuestEngine } from "./guest.js";

const file = join(APP.folder, "routes.py");
const FAILURE = markIn(file, "fail");
const PATIENTLY = { timeout: 300_000, interval: 1000 };

/** Also starts the suite's service, and gives it for further tests. */
export function stopsAtBreakpoints(engine: () => GuestEngine, name: string): () => Service {
  let service: Service;
  beforeAll(async () => {
    service = await engine().serve();
  });
  afterAll(() => service?.stop());

  it("is tested on the engine that is named", async () => {
    const { ServerVersion, CgroupVersion, SecurityOptions } = JSON.parse(
      await engine().docker("info", "--format=json"),
    );
    expect([ServerVersion, CgroupVersion]).toEqual([
      expect.stringMatching(/docker/.test(name) ? /^26\./ : /^5\./),
      "2",
    ]);
    expect(SecurityOptions).toContain(name.startsWith("rootless") ? "name=rootless" : "name=apparmor");
  });

  it("stops 20 of 20 requests where its log points, through a helper that is gone afterwards", async () => {
    const workers = await service.ready();
    await service.get("/fail");
    await expect.poll(() => service.logs(), PATIENTLY).toContain("ZeroDivisionError");
    await using mcp = await Mcp.start(["--source", service.source, "--timeout", "10m"], engine().env);
    mcp.timeoutMs = 600_000;
    const attached = await mcp.call("attach", { container: service.target, apply_plan: true });
    expect(attached.workers.map(({ way_in }: Answer) => way_in)).toEqual(["helper", "helper"]);
    expect((await catchTwenty(mcp, service, "/fail", FAILURE)).statuses).toEqual(Array(20).fill(500));
    await mcp.call("session_stop");
    await expect
      .poll(() => engine().docker("ps", "--all", "--quiet", "--filter=label=podbreak.helper"), PATIENTLY)
      .toBe("");
    expect(await service.ready()).toEqual(workers);
  });

  return () => service;
}

export function runsTheOtherCommands(engine: () => GuestEngine, service: () => Service): void {
  async function ask(command: string, ...args: string[]) {
    const result = await engine().podbreak([command, service().target, ...args]);
    expect(result.error).toBeUndefined();
    return result;
  }

  it("is closed by Yama when no helper is allowed", async () => {
    const { error } = await engine().podbreak(["exec", service().target, "1", "--no-allow-helper"]);
    expect(error).toMatchObject({ code: "PTRACE_DENIED", details: { ways: [{ blocker: "yama" }, { way: "helper" }] } });
  });

  it("runs code in each worker", async () => {
    const { results } = await ask("exec", "import routes; routes.double(21)");
    expect(results).toMatchObject([{ result: "42" }, { result: "42" }]);
  });

  it.each([
    ["at a line", ["--at", `routes.py:${FAILURE.line}`]],
    ["by its status", ["--status", "5xx"]],
  ])("has a failure captured %s", async (_, flags) => {
    const { snapshots } = await ask("snapshot", ...flags, "--request", "GET /fail");
    expect(snapshots).toMatchObject([FAILURE]);
    expect(localsOf(snapshots[0])).toEqual({ total: "100", parts: "0" });
  });

  it("has a request recorded", async () => {
    const folder = testFolder();
    await ask("record", "--request", "GET /sync/21", "--save", join(folder, "request.json"));
    expect(readFileSync(join(folder, "request.json"), "utf8")).toContain("sync-21");
  });

  it("is patched until podbreak ends", async () => {
    const checkout = copyOfFolder(APP.folder);
    writeFileSync(join(checkout, "routes.py"), readFileSync(file, "utf8").replace("number * 2", "number * 3"));
    const result = async () => JSON.parse((await service().get("/sync/5")).body).result;
    await using patch = await start(["patch", service().target], { cwd: checkout, env: engine().env });
    await patch.until(/Ctrl-C/, "stderr");
    expect(await result()).toBe(15);
    patch.child.kill("SIGINT");
    await patch.exited;
    expect(await result()).toBe(10);
  });

  it("has a program run in a copy", async () => {
    const args = ["run", "--in", service().target, "--copy", "--code", "print(6 * 7)", "--timeout", "10m"];
    expect(await podbreak(args, { cwd: APP.folder, env: engine().env })).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("42"),
    });
  });

  it("has its memory watched", async () => {
    const { workers } = await ask("heap", "--duration", "2");
    expect(workers.map(({ rss_bytes }: Answer) => rss_bytes > 0)).toEqual([true, true]);
  });

  it("shows a request that hangs, in its stacks with C frames and in a profile", async () => {
    service()
      .get("/sleep/3600")
      .catch(() => {}); // it ends with the service
    const { workers } = await ask("stacks", "--native");
    const frames = workers.flatMap(({ threads }: Answer) => threads.flatMap(({ frames }: Answer) => frames));
    expect(frames).toContainEqual(expect.objectContaining({ line: markIn(file, "sleep").line }));
    expect(frames).toContainEqual(expect.objectContaining({ native: true }));
    const { functions } = await ask("profile", "--idle", "--duration", "5");
    expect(functions).toContainEqual(expect.objectContaining({ function: "sleep" }));
  });
}
