import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { run } from "../support/command.js";
import { REPOSITORY } from "../support/lab.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";

const python = anyPython();
const V2 = "cgroup2 cgroup rw,nsdelegate";
const PROGRAM =
  "import json, sys; from podbreak_relay import cgroups; print(json.dumps(cgroups.free_bytes(7, sys.argv[1])))";

/** The relay's answer, where `files` is what is mounted from the cgroup `root`. */
async function room(membership: string, root: string, filesystem: string, files: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), "podbreak-cgroup-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const mountinfo = `9 1 0:9 / / rw - overlay overlay rw\n10 9 0:30 ${root} ${folder} ro shared:4 - ${filesystem}\n`;
  for (const [name, text] of Object.entries({ ...files, "7/cgroup": membership, "self/mountinfo": mountinfo })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), `${text.trim()}\n`);
  }
  const env = { PYTHONPATH: join(REPOSITORY, "src/python") };
  return JSON.parse(await run([python.path, "-B", "-c", PROGRAM, folder], { env }));
}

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

  it.each([
    ["with no limit", "0::/", "max"],
    ["for a process of another container", "0::/../other", "1000"],
  ])("is not stated %s", async (_, membership, max) => {
    expect(await room(membership, "/", V2, v2(".", max, "900"))).toBeNull();
  });
});
