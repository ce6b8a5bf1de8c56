import { expect, it } from "vitest";
import { docker, dockerLack } from "../support/docker.js";
import { Mcp } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { startContainer } from "../support/service.js";
import { JOBS, placeOf } from "../support/services/jobs.js";

describeUnless(dockerLack, "a job runner that was exec'd into a container", () => {
  it("is named when nothing is caught, and podbreak's own processes are not", async () => {
    await using service = await startContainer({ app: JOBS });
    await using mcp = await Mcp.attached(service);
    const nothing = async () =>
      (await mcp.attempt("snapshot", { container: service.target, at: [placeOf("unused")], timeout_s: 0.1 })).error;
    expect(await nothing()).toMatchObject({ code: "TIMEOUT", message: expect.not.stringContaining("Other Python") });

    const runner = "import os, time; open('/tmp/pid', 'w').write(str(os.getpid())); time.sleep(600)";
    await docker("exec", "--detach", service.name, "python", "-c", runner);
    await expect.poll(() => service.exec("cat", "/tmp/pid"), { timeout: 30_000 }).not.toBe("");
    const pid = await service.exec("cat", "/tmp/pid");
    expect((await nothing()).message).toContain(`are not watched: ${pid}. Name one with`);
  });
});
