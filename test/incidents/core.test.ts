import { copyFileSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeAll, expect, it } from "vitest";
import { run } from "../support/command.js";
import { suiteFolder } from "../support/folders.js";
import { podbreakJson } from "../support/podbreak.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { buildExtension, coreLack, expectCrash } from "./core.js";
import { FOLDER, PLANTED } from "./incidents.js";

const python = anyPython();

describeUnless(coreLack ?? python.lack, "a core file", () => {
  const folder = suiteFolder();
  const read = (...args: string[]) => podbreakJson(["stacks", "--source", FOLDER, "--core", ...args]);
  let core: string;

  async function crash(name: string, command: string): Promise<string> {
    mkdirSync(join(folder, name));
    const env = { PLANTED, PYTHONPATH: folder };
    await run(["sh", "-c", `cd "$0" && ulimit -c unlimited && ! ${command}`, join(folder, name)], { env });
    return join(folder, name, readdirSync(join(folder, name))[0] as string);
  }
  beforeAll(async () => {
    await buildExtension(folder);
    core = await crash("python", `${python.path} -B ${FOLDER}/crash.py`);
  });

  it("of a segfault in an extension has the C and Python frames, with masked locals", async () => {
    expectCrash(await read(core));
  });

  it.each([
    ["empty", () => Buffer.alloc(0), "is not the core file"],
    ["compressed", (whole: Buffer) => gzipSync(whole.subarray(0, 1000)), "is not the core file"],
    ["cut in its headers", (whole: Buffer) => whole.subarray(0, 100), "is cut short"],
    ["short of one byte", (whole: Buffer) => whole.subarray(0, -1), "is cut short"],
  ])("that is %s gets a coded error", async (_, change, message) => {
    writeFileSync(join(folder, "changed"), change(readFileSync(core)));
    const { error } = await read(join(folder, "changed"));
    expect(error).toMatchObject({ code: "BAD_CORE", message: expect.stringContaining(message) });
  });

  it("of another program gets a coded error", async () => {
    expect((await read(await crash("shell", "sh -c 'kill -SEGV $$'"))).error.code).toBe("BAD_CORE");
  });

  it("is refused without its interpreter, and with another build, and the hint says how to get the right one", async () => {
    const refusal = (message: string) => ({
      code: "BAD_CORE",
      message: expect.stringContaining(message),
      hint: expect.stringMatching(/docker export.*--root/),
    });
    expect((await read(core, "--root", folder)).error).toMatchObject(refusal("there is no"));
    const other = join(folder, realpathSync(python.path));
    mkdirSync(dirname(other), { recursive: true });
    copyFileSync(join(folder, "parcel.so"), other);
    expect((await read(core, "--root", folder)).error).toMatchObject(refusal("is not the build"));
  });

  it("is not read together with a target", async () => {
    expect((await read(core, "pid/1")).error.code).toBe("INVALID_ARGUMENT");
  });
});
