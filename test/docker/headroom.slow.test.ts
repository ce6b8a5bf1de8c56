import { expect, it } from "vitest";
import { docker } from "../support/docker.js";
import { about, podbreakJson, start } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type ContainerService, startContainer } from "../support/service.js";
import { forwardEngine, socketLack } from "./forwarder.js";

const MIB = 2 ** 20;
const LIMITED = ["--memory=100m", "--memory-swap=100m", "--pids-limit=50"];
const NO_CGROUP_FILES = "--tmpfs=/sys/fs/cgroup";

/** The parts that podbreak reads of Podman 4.3.1's answer, for a container with these limits. */
const PODMAN = { pids_stats: { current: 1 }, memory_stats: { usage: 18362368, limit: 104857600 } };

const limited = (...flags: string[]) => startContainer({ app: APPS.stdlib, runFlags: [...LIMITED, ...flags] });

/** Describes the service through an engine that is not on this machine, and that gives this answer for statistics. */
async function describeWith(service: ContainerService, status: number, body: object) {
  using engine = await forwardEngine({ replace: { path: "/stats?", status, body } });
  return await podbreakJson(["describe", ...about(service)], { env: { DOCKER_HOST: engine.url } });
}

const refusal = (blocker: string, text: string) => ({
  code: "LIMIT_EXCEEDED",
  message: expect.stringContaining(text),
  details: { blocker },
});

describeUnless(socketLack, "an engine that tells little about a container's limits", () => {
  it("is believed as far as it goes, as with Podman's statistics", async () => {
    await using service = await limited();
    expect(await describeWith(service, 200, PODMAN)).toMatchObject({ ok: true, instances: [{ refusal: null }] });

    const full = { ...PODMAN, memory_stats: { ...PODMAN.memory_stats, usage: 97 * MIB } };
    expect((await describeWith(service, 200, full)).error).toMatchObject(refusal("memory", "leaves 3 MiB"));
    const crowded = { ...PODMAN, pids_stats: { current: 45 } };
    expect((await describeWith(service, 200, crowded)).error).toMatchObject(refusal("pids", "leaves 5 threads"));
  });

  it("gets nothing started under a memory limit when it forbids or leaves out the statistics", async () => {
    await using service = await limited();
    const forbidden = await describeWith(service, 403, { message: "no statistics for you" });
    expect(forbidden.error).toMatchObject(refusal("memory", "no statistics for you"));
    const empty = await describeWith(service, 200, { memory_stats: {} });
    expect(empty.error).toMatchObject(refusal("memory", "Nothing was started"));
  });

  it("is corrected by the bootstrap, before the relay is loaded", async () => {
    await using service = await limited("--shm-size=100m");
    const fill = `
import os
usage = next(p for p in ("/sys/fs/cgroup/memory.stat", "/sys/fs/cgroup/memory/memory.stat") if os.path.exists(p))
stat = dict(map(str.split, open(usage)))
others = int(stat.get("anon") or stat["rss"])
os.posix_fallocate(os.open("/dev/shm/ballast", os.O_CREAT | os.O_WRONLY), 0, (94 << 20) - others)`;
    await service.exec("python", "-I", "-S", "-c", fill);
    const workers = await service.ready();
    expect((await describeWith(service, 200, PODMAN)).error).toMatchObject(refusal("memory", "a bare interpreter"));
    expect(await service.ready()).toEqual(workers);
  });

  it("leaves the threads to the bootstrap to count", async () => {
    await using service = await startContainer({ app: APPS.stdlib, runFlags: ["--pids-limit=14"] });
    expect((await describeWith(service, 403, {})).error).toMatchObject(refusal("pids", "a bare interpreter"));
    await docker("update", "--pids-limit=50", service.name);
    expect(await describeWith(service, 403, {})).toMatchObject({ ok: true });
  });
});

describeUnless(socketLack, "a container that cannot read its cgroup files", () => {
  it.each([
    ["memory", "--memory=200m"],
    ["pids", "--pids-limit=100"],
  ])("is described under a %s limit, but no worker is entered", async (limit, flag) => {
    await using service = await startContainer({ app: APPS.stdlib, runFlags: [flag, NO_CGROUP_FILES] });
    const { instances } = await podbreakJson(["describe", ...about(service)]);
    expect(instances).toMatchObject([{ way_in: null, refusal: expect.stringContaining(`has a ${limit} limit`) }]);
    const { error } = await podbreakJson(["stacks", ...about(service)]);
    expect(error).toMatchObject(refusal(limit, "cannot be entered safely"));
  });

  it("gets no relay when the engine's figure is not exact either", async () => {
    await using service = await limited(NO_CGROUP_FILES);
    expect((await describeWith(service, 200, PODMAN)).error).toMatchObject(refusal("memory", "cannot tell how much"));
  });

  it("is entered with a note when no limit is known", async () => {
    await using service = await startContainer({ app: APPS.stdlib, runFlags: [NO_CGROUP_FILES] });
    const note = /If a memory or pids limit applies to it, podbreak has not checked/;
    for (const command of ["describe", "plan", "cleanup"]) {
      const result = await podbreakJson([command, ...about(service)]);
      expect(result, command).toMatchObject({ ok: true, notes: expect.arrayContaining([expect.stringMatching(note)]) });
    }
    await using forward = await start(["port-forward", service.target, ":8000"]);
    expect(await forward.until(/Forwarding from/)).toMatch(note);
  });
});
