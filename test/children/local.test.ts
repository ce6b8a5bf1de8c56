import { expect, it } from "vitest";
import { Mcp } from "../support/mcp.js";
import { about, podbreakJson } from "../support/podbreak.js";
import { anyPython, python, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type Service, startLocal } from "../support/service.js";
import { JOBS, placeOf } from "../support/services/jobs.js";
import { reachesJobs, runJob } from "./jobs.js";

const { path, lack } = anyPython(WEB_MODULES);
const start = (...args: string[]) => startLocal({ app: JOBS, python: path, args });
const run = async (service: Service, ...argv: string[]) =>
  (await service.get(`/run?argv=${encodeURIComponent(JSON.stringify(argv))}`)).body;

describeUnless(lack, "a job in a child process", () => {
  reachesJobs(start, ["fork", "kept-spawn"]);

  it("is not said to be unreached when its child has ended, or was not watched", async () => {
    await using service = await start();
    const snapshot = (...flags: string[]) =>
      podbreakJson(["snapshot", ...about(service), "--at", placeOf("job"), "--if", "width < 0", ...flags]);
    expect((await snapshot("--request", "GET /job/fork")).error.message).toMatch(
      /No request was seen to reach .* that have ended, so that what they saw is not known: 1\./,
    );
    await runJob(service, "kept-fork");
    expect((await snapshot("--request", "GET /job/kept-fork", "--no-children")).error.message).toMatch(
      /child processes of .* are not watched/,
    );
  });

  it("logs and counts hits over children that each end at once", async () => {
    await using service = await start();
    await using mcp = await Mcp.attached(service);
    const [file, line] = placeOf("job").split(":");
    await mcp.call("set_breakpoint", { file, line: Number(line), log_message: "in {os.getpid()}", hit_condition: "3" });
    const pids = [];
    for (let turn = 0; turn < 4; turn++) pids.push(await runJob(service, "fork"));
    await expect
      .poll(async () => (await mcp.call("list_breakpoints")).breakpoints[0].hits, { timeout: 30_000 })
      .toBe(4);
    expect(JSON.stringify(await mcp.call("output")).match(/in \d+/g)).toEqual([`in ${pids[2]}`]);
  });

  it("runs while podbreak is frozen", async () => {
    await using service = await start();
    await using mcp = await Mcp.attached(service, { breakpoints: [placeOf("unused")] });
    process.kill(mcp.pid, "SIGSTOP");
    try {
      await runJob(service, "kept-fork");
    } finally {
      process.kill(mcp.pid, "SIGCONT");
    }
    // Had the children waited for the lease to run out, the session would have begun anew, and know nothing of them.
    await expect
      .poll(async () => (await mcp.call("wait_for_stop", { timeout_s: 0.05 })).notes.join(), { timeout: 30_000 })
      .toMatch(/not from their start: [12]\./);
  });

  it("leaves the programs that the service runs as they were, under two probes at once", async () => {
    await using service = await start();
    const show = "import os, signal, sys; print(dict(os.environ), sys.path, signal.pthread_sigmask(0, []))";
    const other = python(path.includes("3.9") ? "3.10" : "3.9");
    const commands = [["env"], [path, "-c", show], ...(other.lack ? [] : [[other.path, "-c", show]])];
    const outputs = async () => {
      const all = [];
      for (const command of commands) all.push(await run(service, ...command));
      return all;
    };
    const before = await outputs();
    expect(before.join()).toContain("'SET_IN_C': 'yes'");

    await using mcp = await Mcp.attached(service, { breakpoints: [placeOf("job")] });
    const { probe_id } = await mcp.call("snapshot", { container: service.target, at: [placeOf("job")], wait: false });
    expect(await outputs()).toEqual(before);
    const job = runJob(service, "script");
    const { pid } = await mcp.stop();
    await mcp.call("session_stop");
    expect(await job).toBe(pid);
    expect((await mcp.call("snapshot", { probe_id })).snapshots).toMatchObject([{ pid }]);

    const code =
      "import os, _posixsubprocess as p; {type(f).__name__ for f in (os.execv, os.posix_spawn, p.fork_exec)}";
    const { results } = await mcp.call("exec", { container: service.target, code });
    expect(results[0].result).toBe("{'builtin_function_or_method'}");
  });
});
