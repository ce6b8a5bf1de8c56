import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, it } from "vitest";
import { docker, dockerLack } from "../support/docker.js";
import { Mcp } from "../support/mcp.js";
import { DEFINE_USED } from "../support/memory.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type ContainerService, startContainer } from "../support/service.js";
import { expectDebuggable, expectSnapshot } from "./debugging.js";

const MIB = 2 ** 20;
const LIMITED = ["--memory=512m", "--memory-swap=512m", "--shm-size=256m"];

const cgroup = (service: ContainerService, ...files: string[]) =>
  service.exec("sh", "-c", `cd /sys/fs/cgroup; cd memory; cat ${files.join(" ")}; true`);
const figure = (text: string, name: string) => Number(new RegExp(`^${name} (\\d+)$`, "m").exec(text)?.[1]);

/** In MiB, without the file cache. */
async function used(service: ContainerService): Promise<number> {
  const text = await cgroup(service, "memory.current", "memory.usage_in_bytes", "memory.stat");
  return Math.ceil((Number.parseInt(text, 10) - figure(text, "active_file") - figure(text, "inactive_file")) / MIB);
}

const limitTo = ({ name }: ContainerService, mib: number) =>
  docker("update", `--memory=${mib}m`, `--memory-swap=${mib}m`, name);
const kills = async (service: ContainerService) =>
  figure(await cgroup(service, "memory.events", "memory.oom_control"), "oom_kill");

/** For each line of input, prints the most MiB that the container has gained since its first line. */
const GAUGE = `${DEFINE_USED}
import select
base = None
while True:
    peak = used()
    while not select.select([0], [], [], 0.002)[0]:
        peak = max(peak, used())
    if not os.read(0, 99): break
    base = base or used()
    print(round((peak - base) / 2**20, 1), flush=True)`;

describeUnless(dockerLack, "a memory limit", () => {
  it.each(["static", "non-pie"] as const)(
    "must leave more room than podbreak then takes (%s Python)",
    async (image) => {
      await using service = await startContainer({ app: APPS.stdlib, image, runFlags: LIMITED });
      await using mcp = await Mcp.on(service);
      const gauge = spawn("docker", ["exec", "-i", service.name, "python", "-c", GAUGE]);
      const peakOf = async (work: () => Promise<unknown>) => {
        await work();
        gauge.stdin.write("\n");
        return Number((await once(gauge.stdout, "data"))[0]);
      };
      await peakOf(async () => {});
      const relay = await peakOf(() => mcp.call("context", { container: service.target }));
      const snapshot = await peakOf(() => expectSnapshot(mcp, service));
      const session = await peakOf(() => expectDebuggable(mcp, service));
      gauge.stdin.end();
      console.log(`${image}: peak MiB added`, { relay, snapshot, session });
      expect(relay).toBeGreaterThan(1);
      expect(relay).toBeLessThan(12);
      expect(session).toBeLessThan(relay + 20);
    },
  );

  it("that leaves no room is refused at each stage, and the raise that the hint names is enough", async () => {
    await using service = await startContainer({ app: APPS.stdlib, runFlags: LIMITED });
    await using mcp = await Mcp.on(service);
    const refusal = async () => (await mcp.attempt("attach", { container: service.target })).error;
    // Shared memory is listed as cache, but cannot be dropped.
    await service.exec("dd", "if=/dev/zero", "of=/dev/shm/ballast", "bs=1M", "count=64");
    const base = await used(service);

    await limitTo(service, base + 4);
    expect(await refusal()).toMatchObject({
      code: "LIMIT_EXCEEDED",
      message: expect.stringContaining("Nothing was started"),
    });
    expect((await mcp.call("logs", { container: service.target })).logs).toContain("/health");

    await limitTo(service, base + 18);
    const error = await refusal();
    expect(error).toMatchObject({ code: "LIMIT_EXCEEDED", details: { blocker: "memory" } });
    expect((await mcp.call("status", { container: service.target })).capabilities.attach).toBe(false);

    const raise = Number(/Raise the limit by (\d+) MiB/.exec(error.hint)?.[1]);
    await limitTo(service, base + 18 + raise + 1); // the kernel's count is good to a few pages
    await mcp.call("attach", { container: service.target });
    expect(await kills(service)).toBe(0);
  });

  it("that is filled with file cache is no obstacle", async () => {
    await using service = await startContainer({ app: APPS.stdlib, runFlags: ["--memory=80m", "--memory-swap=80m"] });
    await using mcp = await Mcp.on(service);
    await service.exec("dd", "if=/dev/zero", "of=/tmp/cached", "bs=1M", "count=120", "oflag=dsync");
    expect(Number(await cgroup(service, "memory.current", "memory.usage_in_bytes"))).toBeGreaterThan(72 * MIB);
    await expectDebuggable(mcp, service);
    expect(await kills(service)).toBe(0);
  });

  it("with room for some of six workers lets those in, and says why the rest are left out", async () => {
    const app = { ...APPS.gunicornSync, workers: 6 };
    await using service = await startContainer({ app, args: ["--workers", "6"], runFlags: LIMITED });
    await using mcp = await Mcp.on(service);
    const before = await service.ready();
    await limitTo(service, (await used(service)) + 56);

    const { workers, notes } = await mcp.call("attach", { container: service.target });
    expect(workers.length).toBeLessThan(6);
    expect(notes.join("\n")).toContain("memory limit");
    expect(await service.ready()).toEqual(before);
    expect(await kills(service)).toBe(0);
  });
});

describeUnless(dockerLack, "a pids limit", () => {
  it("that leaves no room is refused by name, before the relay starts or before a worker is entered", async () => {
    const app = { ...APPS.gunicornSync, workers: 4 };
    await using service = await startContainer({ app, args: ["--workers", "4"], runFlags: ["--pids-limit=10"] });
    await using mcp = await Mcp.on(service);
    const before = await service.ready();
    const { error } = await mcp.attempt("attach", { container: service.target });
    expect(error).toMatchObject({ code: "LIMIT_EXCEEDED", details: { blocker: "pids" } });

    await docker("update", "--pids-limit=24", service.name);
    const { workers, notes } = await mcp.call("attach", { container: service.target });
    expect(workers.length).toBeLessThan(4);
    expect(notes.join("\n")).toContain("pids limit");
    expect(await service.ready()).toEqual(before);
  });
});
