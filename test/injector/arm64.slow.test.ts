import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { run } from "../support/command.js";
import { describeUnless } from "../support/requirements.js";
import { leavesTheProcessAsItWas, survivesInjections, survivesTheFullSoak } from "./behaviours.js";
import { bootGuest, type Guest } from "./guest.js";
import { labLack } from "./lab.js";
import { PROGRAMS, platform, refused, SOURCES } from "./platform.js";

function useGuest(cpu: string) {
  let guest: Guest;
  beforeAll(async () => {
    guest = await bootGuest(SOURCES, cpu);
    await guest.run(["python3", "-m", "compileall", "-q", ...SOURCES]); // or every scenario would, at emulated speed
  });
  afterAll(() => guest?.shutDown());
  return { on: platform("python3", (command) => guest.run(command)), guest: () => guest };
}

describeUnless(labLack, "the injector on arm64", () => {
  const { on, guest } = useGuest("cortex-a72");

  it("is tested in a guest that passes every byte unchanged", async () => {
    expect(await guest().run(["uname", "-m"])).toBe("aarch64\n");
    const [sent, cat] = [randomBytes(300_000), guest().exec(["cat"])];
    cat.stdin.write(sent, () => cat.close());
    expect((await buffer(cat.stdout)).equals(sent)).toBe(true);
  });

  it("has the code that its assembly assembles to", async () => {
    expect(await run(["/usr/bin/python3", "-B", join(PROGRAMS, "assemble.py"), "arm64"])).toBe("same\n");
  });

  leavesTheProcessAsItWas(on);
  survivesTheFullSoak(on);

  describe("under Yama", () => {
    it("names it, with the fixes", async () => {
      expect(await on("refusing.yama", 1, "same user")).toEqual({
        ...refused("PTRACE_DENIED yama"),
        message: expect.stringContaining("ptrace_scope is 1"),
        hint: expect.stringMatching(/SYS_PTRACE.*PR_SET_PTRACER/),
      });
    });

    it("enters a process that has called PR_SET_PTRACER", async () => {
      expect(await on("refusing.yama", 1, "invited")).toBe("hello");
    });

    it.each([1, 2])("enters as root with SYS_PTRACE at scope %d", async (scope) => {
      expect(await on("refusing.yama", scope, "root")).toBe("hello");
    });

    it("does not suggest PR_SET_PTRACER at scope 2, where it is ignored", async () => {
      expect(await on("refusing.yama", 2, "invited")).toMatchObject({
        ...refused("PTRACE_DENIED yama"),
        hint: expect.not.stringContaining("PR_SET_PTRACER"),
      });
    });

    // Last, because only a reboot leaves scope 3.
    it("does not suggest a capability at scope 3, where it is ignored", async () => {
      expect(await on("refusing.yama", 3, "root")).toMatchObject({
        ...refused("PTRACE_DENIED yama"),
        hint: expect.not.stringContaining("SYS_PTRACE"),
      });
    });
  });
});

describeUnless(labLack, "the injector on arm64 with SVE, pointer authentication and branch targets", () => {
  const { on } = useGuest("max,pauth-impdef=on,sve-max-vq=2");

  it("restores the scalable vector registers of a running thread", async () => {
    expect(await on("surviving.registers")).toEqual({ changed: [], set: "sve" });
  });

  survivesInjections(on, 30, 1);
});
