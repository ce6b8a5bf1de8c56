import { afterAll, beforeAll, describe } from "vitest";
import { inLab } from "../support/lab.js";
import { describeUnless } from "../support/requirements.js";
import { findsPodmanCompose, matchesAppArmorProfile, outlivesItsImage } from "./deployments.js";
import { ENGINES, GuestEngine, guest } from "./guest.js";
import { runsTheOtherCommands, stopsAtBreakpoints } from "./through-the-helper.js";
import { entersWithoutXsave } from "./without-xsave.js";

// There is one guest, so all that needs it is run from this file.
describeUnless(inLab ? undefined : "the guest runs only in the lab", "under Yama, AppArmor and cgroup v2", () => {
  beforeAll(() => guest("up"));
  afterAll(() => guest("down"));

  describe("the injector, on a CPU with no XSAVE,", entersWithoutXsave);

  describe.each(ENGINES)("on %s", (name) => {
    let started: GuestEngine;
    const engine = () => started;
    beforeAll(async () => {
      started = await GuestEngine.start(name);
    });

    describe("a service", () => {
      const service = stopsAtBreakpoints(engine, name);
      if (name === "docker" || name === "rootless-podman") runsTheOtherCommands(engine, service);
    });
    if (!name.startsWith("rootless")) matchesAppArmorProfile(engine);
    if (name === "rootless-docker") outlivesItsImage(engine);
    if (name === "rootless-podman") findsPodmanCompose(engine);
  });
});
