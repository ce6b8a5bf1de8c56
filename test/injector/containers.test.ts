import { expect, it, onTestFinished } from "vitest";
import { docker, dockerLack, image } from "../support/docker.js";
import { describeUnless } from "../support/requirements.js";
import { survivesDeaths, survivesInjections } from "./behaviours.js";
import { inContainer, PROGRAMS, refused, UNPRIVILEGED, WITH_SOURCES } from "./platform.js";

describeUnless(dockerLack, "the injector in a container with no capabilities", () => {
  survivesInjections(inContainer("shared"), 20, 4);
  survivesInjections(inContainer("non-pie"), 20, 1);
  survivesDeaths(inContainer("static"), 2);
});

describeUnless(dockerLack, "the injector where ptrace needs a capability", () => {
  const asRoot = inContainer("shared", []);

  it("names another user as the blocker", async () => {
    expect(await asRoot("refusing.other_user")).toEqual(refused("PTRACE_DENIED uid"));
  });

  it("names a process that is not dumpable", async () => {
    expect(await asRoot("refusing.not_dumpable")).toEqual(refused("PTRACE_DENIED not_dumpable"));
  });

  it("enters it from a container of another image that shares only its process ids", async () => {
    const service = ["python", `${PROGRAMS}/targets.py`, "not_dumpable"];
    const flags = ["--detach", "--interactive", ...WITH_SOURCES, ...UNPRIVILEGED];
    const id = (await docker("run", ...flags, await image("shared"), ...service)).trim();
    onTestFinished(async () => void (await docker("rm", "--force", id)));
    const printed = (text: string) => expect.poll(() => docker("logs", id), { timeout: 60_000 }).toContain(text);
    await printed("ready");

    const capabilities = ["--cap-drop", "ALL", "--cap-add", "SYS_PTRACE", "--cap-add", "DAC_OVERRIDE"];
    const helper = inContainer("non-pie", ["--pid", `container:${id}`, ...capabilities]);
    expect(await helper("entering.into_pid", 1)).toBe("ok");
    await printed("hello");
  });
});
