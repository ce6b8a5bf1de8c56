import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { MAX_CHILDREN } from "../../src/workers/child-tally.js";
import { dockerLack } from "../support/docker.js";
import { copyOfFolder } from "../support/folders.js";
import { clusterLack } from "../support/kubernetes.js";
import { Mcp } from "../support/mcp.js";
import { anyPython, everyPython, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { startContainer, startDeployment, startLocal } from "../support/service.js";
import { JOBS, placeOf } from "../support/services/jobs.js";
import { probeJob, reachesJobs, runJob } from "./jobs.js";

const POOLS = ["fork", "spawn", "forkserver"].flatMap((method) => [`fresh-${method}`, `kept-${method}`]);
const at = [placeOf("job")];

for (const { version, path, lack } of everyPython(WEB_MODULES)) {
  describeUnless(lack, `children on Python ${version}`, () => {
    reachesJobs(() => startLocal({ app: JOBS, python: path }), ["fork", "script", ...POOLS]);
  });
}

describeUnless(dockerLack, "children in a container with no capability", () => {
  reachesJobs(() => startContainer({ app: JOBS }), ["fork", "kept-spawn", "fresh-forkserver"]);

  it("lets a child run unwatched where its agent would not fit, and says so once", async () => {
    await using service = await startContainer({
      app: JOBS,
      runFlags: ["--pids-limit=48", "--memory=512m", "--cpus=1"],
    });
    await using mcp = await Mcp.attached(service);
    expect((await service.get("/crowd/12")).body).toBe("36");
    const { notes } = await mcp.call("wait_for_stop", { timeout_s: 0.05 });
    expect(notes.filter((note: string) => /Left out child .* pids limit/.test(note))).toHaveLength(1);
  });
});

describeUnless(dockerLack, "children of workers that need a helper container", () => {
  const options = { app: JOBS, user: "0", caps: "default", args: ["--user", "1000"] } as const;
  reachesJobs(() => startContainer(options), ["fork", "kept-fork"]);
});

describeUnless(clusterLack, "children in a pod", () => {
  reachesJobs(() => startDeployment({ app: JOBS, replicas: 1 }), ["fresh-fork", "kept-spawn"]);
});

const { path: python, lack } = anyPython(WEB_MODULES);

describeUnless(lack, "children", () => {
  it("are attached up to the limit, whether new or old, and the rest run freely", async () => {
    await using service = await startLocal({ app: JOBS, python });
    await using mcp = await Mcp.attached(service);
    expect((await service.get(`/crowd/${MAX_CHILDREN + 2}`)).body).toBe(`${3 * (MAX_CHILDREN + 2)}`);
    const workers = async () => (await mcp.call("session_status")).workers;
    await expect.poll(workers, { timeout: 60_000 }).toHaveLength(MAX_CHILDREN + 1);
    await mcp.call("session_stop");
    const again = await mcp.call("attach", { container: service.target });
    expect(again.workers).toHaveLength(MAX_CHILDREN + 1);
    expect(again.notes.join()).toContain(`At most ${MAX_CHILDREN} child processes`);
  });

  it("are injected into when they start past the hook", async () => {
    await using service = await startLocal({ app: JOBS, python });
    await using mcp = await Mcp.on(service);
    const { probe_id } = await mcp.call("snapshot", { container: service.target, at, wait: false });
    const pid = Number((await service.get("/consumer")).body);
    expect((await mcp.call("snapshot", { probe_id })).snapshots).toMatchObject([{ pid }]);
  });

  it("keep the worker that waits for them alive while they are stopped", async () => {
    await using service = await startLocal({ app: JOBS, python, args: ["--timeout", "3"] });
    await using mcp = await Mcp.attached(service, { breakpoints: at, max_pause_s: 8 });
    const job = runJob(service, "kept-spawn");
    const { pid } = await mcp.stop();
    expect(await job).toBe(pid);
    expect(await service.logs()).not.toContain("WORKER TIMEOUT");
  });

  it("are shown at the lines that they run while their worker has a patch", async () => {
    const source = copyOfFolder(JOBS.folder);
    await using service = await startLocal({ app: JOBS, python });
    await using mcp = await Mcp.start(["--source", source]);
    const file = join(source, "jobs.py");
    writeFileSync(file, readFileSync(file, "utf8").replace("    height =", "    width += 0\n".repeat(3).concat("$&")));
    expect((await mcp.call("patch", { container: service.target })).patched).toHaveLength(1);
    const line = Number(placeOf("job").split(":")[1]) + 3;
    const { snapshots, pid } = await probeJob(mcp, service, "fork", "snapshot", { at: [`jobs.py:${line}`] });
    expect(snapshots).toMatchObject([{ pid, line, function: "resize" }]);
  });
});
