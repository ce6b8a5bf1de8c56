import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { freeBytesOnHost } from "../../src/runtime/docker/host-cgroup.js";
import { run } from "../support/command.js";
import { folderWith } from "../support/folders.js";
import { REPOSITORY } from "../support/lab.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";

const python = anyPython();
const V2 = "cgroup2 cgroup rw,nsdelegate";
const V1 = "cgroup cgroup rw,memory,pids";
const PROGRAM = `
import json, sys
from podbreak_relay import cgroups
proc = sys.argv[1]
cgroups.offer_to_oom_killer(proc)
plain = lambda free: "unlimited" if free == cgroups.UNLIMITED else free
score = int(open(proc + "/self/oom_score_adj").read())
print(json.dumps([plain(cgroups.free_bytes(7, proc)), plain(cgroups.free_threads(7, proc)), score]))`;

type Files = Record<string, string>;

/** Each ends with a line feed, as the kernel's do. */
const kernelFiles = (files: Files) =>
  folderWith(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, `${text}\n`])));

/** The relay's answers, where `files` is what is mounted from the cgroup `root`. */
async function look(membership: string, root: string, filesystem: string, files: Files) {
  const folder = kernelFiles({
    ...files,
    "7/cgroup": membership,
    "self/cgroup": membership,
    "self/oom_score_adj": "0",
  });
  const mounts = `9 1 0:9 / / rw - overlay overlay rw\n10 9 0:30 ${root} ${folder} ro shared:4 - ${filesystem}\n`;
  writeFileSync(join(folder, "self/mountinfo"), mounts);
  const env = { PYTHONPATH: join(REPOSITORY, "src/python") };
  const [memory, pids, score] = JSON.parse(await run([python.path, "-B", "-c", PROGRAM, folder], { env }));
  return { memory, pids, score };
}

const room = async (...args: Parameters<typeof look>) => (await look(...args)).memory;

const v2 = (path: string, max: string, current: string) => ({
  [`${path}/memory.max`]: max,
  [`${path}/memory.current`]: current,
  [`${path}/memory.stat`]: "anon 500\nfile 330\nshmem 300\nactive_file 10\ninactive_file 20",
});

describeUnless(python.lack, "the room under a memory limit", () => {
  it("counts file cache as free in cgroup v2, and shared memory as used", async () => {
    expect(await room("0::/", "/", V2, v2(".", "1000", "900"))).toBe(130);
  });

  it("is the least that any visible ancestor leaves", async () => {
    const files = { ...v2("pod", "1000", "990"), ...v2("pod/app", "2000", "900") };
    expect(await room("0::/pods/pod/app", "/pods", V2, files)).toBe(40);
  });

  it("follows the inherited limit in cgroup v1", async () => {
    const files = {
      "memory.usage_in_bytes": "900",
      "memory.stat": "active_file 1\nhierarchical_memory_limit 1000\ntotal_active_file 10\ntotal_inactive_file 20",
    };
    expect(await room("4:memory:/docker/a\n0::/", "/docker/a", "cgroup cgroup rw,memory", files)).toBe(130);
  });

  it("is unlimited where the files say so, or where the cgroup has no such controller", async () => {
    const unlimited = { memory: "unlimited", pids: "unlimited" };
    expect(await look("0::/", "/", V2, { ...v2(".", "max", "900"), "pids.max": "max" })).toMatchObject(unlimited);
    expect(await look("0::/", "/", V2, { "cgroup.procs": "7" })).toMatchObject(unlimited);
    const v1 = { "memory.limit_in_bytes": "9223372036854771712", "memory.usage_in_bytes": "9", "cgroup.procs": "7" };
    expect(await look("4:memory,pids:/", "/", V1, v1)).toMatchObject(unlimited);
  });

  it.each([
    ["for a process of another container", "0::/../other", { ...v2(".", "1000", "900"), "pids.max": "max" }],
    ["where the mount is masked", "0::/", {}],
    ["where a limit has no usage beside it", "0::/", { "memory.max": "1000", "pids.max": "9", "cgroup.procs": "7" }],
    ["where the controller is in a hierarchy that is not mounted", "4:memory,pids:/a\n0::/", { "cgroup.procs": "7" }],
  ])("is unknown %s", async (_, membership, files) => {
    expect(await look(membership, "/", V2, files)).toMatchObject({ memory: null, pids: null });
  });
});

describeUnless(python.lack, "the relay's OOM score", () => {
  const group = (path: string, max: string, setting: string) => ({
    ...v2(path, max, "900"),
    [`${path}/memory.oom.group`]: setting,
  });

  it.each([
    ["raised in cgroup v1", "4:memory:/", V1, {}, 1000],
    ["raised under a limit that kills one process", "0::/", V2, group(".", "1000", "0"), 1000],
    ["left alone where the container is killed as a whole", "0::/", V2, group(".", "1000", "1"), 0],
    ["left alone where an ancestor is", "0::/a", V2, { ...group(".", "max", "1"), ...group("a", "1000", "0") }, 0],
    ["left alone where the setting cannot be read", "0::/", V2, v2(".", "1000", "900"), 0],
    ["left alone where only a hidden cgroup can run out", "0::/", V2, group(".", "max", "0"), 0],
    ["left alone where no cgroup can be read", "0::/", V2, {}, 0],
  ])("is %s", async (_, membership, filesystem, files, score) => {
    expect(await look(membership, "/", filesystem, files)).toMatchObject({ score });
  });
});

describe("a container's room, read on its host", () => {
  const host = () =>
    kernelFiles({
      "proc/7/cgroup": "0::/pod.slice/libpod-abc.scope/container",
      ...v2("sys/fs/cgroup/pod.slice", "1000", "990"),
      ...v2("sys/fs/cgroup/pod.slice/libpod-abc.scope", "2000", "900"),
      ...v2("sys/fs/cgroup/pod.slice/libpod-abc.scope/container", "max", "900"),
    });

  it("is the least that its cgroup and the ancestors leave", async () => {
    expect(await freeBytesOnHost("abc", 7, host())).toBe(40);
  });

  it("is not taken from another process that has the same pid here", async () => {
    expect(await freeBytesOnHost("def", 7, host())).toBeUndefined();
  });
});
