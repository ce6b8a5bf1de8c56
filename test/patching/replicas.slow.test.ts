import { expect, it, vi } from "vitest";
import { dockerLack } from "../support/docker.js";
import { clusterLack } from "../support/kubernetes.js";
import { load } from "../support/load.js";
import { Mcp } from "../support/mcp.js";
import { start } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { type Service, startDeployment, startReplicas } from "../support/service.js";
import { answersOf, Copy, gunicorn } from "./checkout.js";

const app = gunicorn("on_flask", "--threads", "4");
const WORKERS = 4;

function edited(): Copy {
  const copy = new Copy();
  copy.edit(
    [
      "pricing.py",
      'def plain():\n    return "plain"',
      "from registry import new_word\n\n\ndef plain():\n    return new_word()",
    ],
    ["registry.py", "def other():", 'NEW = "patched"\n\n\ndef new_word():\n    return NEW\n\n\ndef other():'],
  );
  return copy;
}

const plainOf = async (service: Service) => (await answersOf(service, WORKERS)).plain;

async function expectCyclesFailNothing(service: Service, copy: Copy): Promise<void> {
  await using mcp = await Mcp.start(["--source", copy.root, ...service.flags]);
  await using others = load(service, "/answers");
  const container = service.target;
  for (let cycle = 0; cycle < 100; cycle++) {
    expect((await mcp.call("patch", { container })).workers).toHaveLength(WORKERS);
    expect(JSON.parse((await service.get("/answers")).body).plain).toBe("patched");
    await mcp.call("patch", { container, revert: true });
    expect(JSON.parse((await service.get("/answers")).body).plain).toBe("plain");
  }
  expect(await others.stop()).toEqual([200]);
  expect(await service.logs()).not.toContain("Traceback");
}

async function expectKillEndsIt(service: Service, copy: Copy, meanwhile?: () => Promise<void>): Promise<void> {
  await using running = await start(["patch", service.target, "--source", copy.root, ...service.flags]);
  await running.until(/Armed/, "stderr");
  expect(await plainOf(service)).toBe("patched");
  await meanwhile?.();
  await using others = load(service, "/answers");
  running.child.kill("SIGKILL");
  await vi.waitFor(async () => expect(await plainOf(service)).toBe("plain"), { timeout: 30_000 });
  expect(await others.stop()).toEqual([200]);
}

describeUnless(dockerLack, "on two replicas of two workers under load", () => {
  it("100 cycles fail no request, and the old answers are back after a kill", { timeout: 600_000 }, async () => {
    await using service = await startReplicas({ app, runFlags: ["--memory=512m", "--cpus=1", "--pids-limit=256"] }, 2);
    using copy = edited();
    await expectCyclesFailNothing(service, copy);
    await expectKillEndsIt(service, copy);
  });
});

describeUnless(clusterLack, "on a Deployment", () => {
  it("100 cycles fail no request, and a patch follows a rollout and ends at a kill", { timeout: 900_000 }, async () => {
    await using service = await startDeployment({ app });
    using copy = edited();
    await expectCyclesFailNothing(service, copy);
    await expectKillEndsIt(service, copy, async () => {
      await service.rollOut();
      await vi.waitFor(async () => expect(await plainOf(service)).toBe("patched"), { timeout: 30_000 });
    });
  });
});
