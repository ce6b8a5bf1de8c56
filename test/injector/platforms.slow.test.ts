import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { describeUnless } from "../support/requirements.js";
import { leavesTheProcessAsItWas, survivesTheFullSoak } from "./behaviours.js";
import { labLack, labPython, onLabPython } from "./lab.js";
import { refused } from "./platform.js";

const LIBRARIES = {
  musl: ["libc.so"],
  "glibc-2.17": ["libc-2.17.so", "libpthread-2.17.so"],
  "glibc-2.28": ["libc-2.28.so", "libpthread-2.28.so"],
};

for (const [kind, libraries] of Object.entries(LIBRARIES)) {
  describeUnless(labLack, `the injector on ${kind}`, () => {
    const on = onLabPython(kind);

    it("is tested on that very C library", async () => {
      expect(await on("entering.libc")).toEqual(libraries);
    });

    leavesTheProcessAsItWas(on);
    survivesTheFullSoak(on);
  });
}

describeUnless(labLack, "the injector's symbol lookup", () => {
  it.each(["gnu", "sysv"])(
    "agrees with the dynamic linker on a deleted library with a %s hash table",
    async (style) => {
      expect(await onLabPython("glibc-2.28")("entering.symbols", style)).toEqual({ wrong: [], absent: null });
    },
  );
});

describeUnless(labLack, "the injector refuses, untouched,", () => {
  const here = onLabPython("glibc-2.28");

  it.each([
    ["3.8", "version"],
    ["free-threaded", "free_threaded"],
    ["pypy", "pypy"],
    ["emulated", "emulation"],
  ])("a Python that is %s", async (kind, blocker) => {
    expect(await here("refusing.interpreter", await labPython(kind))).toEqual(refused(`UNSUPPORTED_PYTHON ${blocker}`));
  });

  it("everything when it runs under emulation itself", async () => {
    expect(await onLabPython("emulated")("refusing.own_process")).toEqual(refused("UNSUPPORTED_PYTHON emulation"));
  });

  it("a process that has loaded libpython and not started it", async () => {
    const library = join(dirname(await labPython("glibc-2.28")), "../lib/libpython3.12.so.1.0");
    expect(await here("refusing.not_started", library)).toEqual(refused("TARGET_NOT_RUNNING not_initialized"));
  });
});
