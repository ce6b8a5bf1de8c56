import { spawnSync } from "node:child_process";
import { release } from "node:os";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { linesOf, run } from "../support/command.js";
import { anyPython, everyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { leavesTheProcessAsItWas } from "./behaviours.js";
import { PROGRAMS, platform, refused } from "./platform.js";

const python = anyPython();
const here = platform(python.path);

describeUnless(python.lack, "the injector", () => {
  leavesTheProcessAsItWas(here);

  it("checks a process without tracing or waking it", async () => {
    expect(await here("entering.check_is_passive")).toEqual({ steps: [], woken: false });
  });

  it("enters a process whose executable and libraries have been replaced", async () => {
    expect(await here("entering.replaced_files")).toBe("hello");
  });

  it("imports nothing that a slim image would have to compile", async () => {
    expect(linesOf(await run([python.path, "-I", "-S", "-B", join(PROGRAMS, "imports.py")]))).toEqual(["__future__"]);
  });

  describe("refuses, untouched,", () => {
    it.each([
      ["a process that is gone", "gone", "TARGET_NOT_RUNNING exited"],
      ["a zombie", "zombie", "TARGET_NOT_RUNNING exited"],
      ["a stopped process", "stopped", "TARGET_NOT_RUNNING stopped"],
      ["a process that has a tracer", "traced", "PTRACE_DENIED tracer"],
      ["any process where ptrace is filtered", "ptrace_filtered", "PTRACE_DENIED seccomp"],
      ["a process whose own seccomp filter kills for a new thread", "sandboxed", "INJECTION_FAILED target_seccomp"],
      ["a program that is not Python", "not_python", "UNSUPPORTED_PYTHON not_python"],
      ["any process when uname names another CPU", "unknown_cpu", "UNSUPPORTED_PYTHON cpu"],
    ])("%s", async (_, scenario, reason) => {
      expect(await here(`refusing.${scenario}`)).toEqual(refused(reason));
    });

    it("a thread whose status lists a shadow stack", async () => {
      expect(await here("refusing.shadow_stack")).toBe("INJECTION_FAILED shadow_stack");
    });
  });
});

const marksGuards = release().localeCompare("6.13", "en", { numeric: true }) >= 0;

describeUnless(
  python.lack ?? (marksGuards ? undefined : "MADV_GUARD_INSTALL needs Linux 6.13"),
  "the injector, where a stack's guard is a marked page as with glibc 2.42,",
  () => {
    it("borrows a thread that has room above the guard", async () => {
      expect(await here("entering.through_a_thread", "thread_in_plain_mapping", 512 << 10)).toBe("hello");
    });

    it.each([
      ["is near the guard, however large the mapping", 32 << 10],
      ["has no guard", 0],
    ])("leaves a thread alone that %s", async (_, left) => {
      expect(await here("refusing.without_safe_thread", "thread_in_plain_mapping", left)).toEqual({
        ...refused("INJECTION_FAILED no_stack_room"),
        check: "ok",
      });
    });
  },
);

for (const { version, path, lack } of everyPython()) {
  describeUnless(lack, `the injector on Python ${version}`, () => {
    it("runs there, and enters it", async () => {
      expect(await platform(path)("entering.greets")).toEqual(["hello", "hello", "ping"]);
    });

    it("refuses it once it is shutting down", async () => {
      expect(await here("refusing.finalizing", path)).toEqual(refused("TARGET_NOT_RUNNING not_initialized"));
    });
  });
}

const hasAssembler = spawnSync("x86_64-linux-gnu-as", ["--version"]).status === 0;

describeUnless(python.lack ?? (hasAssembler ? undefined : "binutils for x86_64 is missing"), "the x86_64 code", () => {
  it("is what its assembly assembles to", async () => {
    expect(await run([python.path, "-B", join(PROGRAMS, "assemble.py"), "x86_64"])).toBe("same\n");
  });
});
