import { expect, it } from "vitest";
import { dockerLack } from "../support/docker.js";
import { describeUnless } from "../support/requirements.js";
import { leavesTheProcessAsItWas, survivesTheFullSoak } from "./behaviours.js";
import { inContainer } from "./platform.js";

for (const kind of ["static", "shared", "non-pie"] as const) {
  describeUnless(dockerLack, `the injector in a container with a ${kind} Python`, () => {
    if (kind !== "static") leavesTheProcessAsItWas(inContainer(kind));
    survivesTheFullSoak(inContainer(kind));
  });
}

describeUnless(dockerLack, "the injector", () => {
  it("enters the Python that is embedded in uwsgi", async () => {
    expect(await inContainer("servers")("entering.in_uwsgi")).toBe("hello");
  });
});
