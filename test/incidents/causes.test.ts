import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { dockerLack } from "../support/docker.js";
import { testFolder } from "../support/folders.js";
import { about, podbreak, podbreakJson } from "../support/podbreak.js";
import { anyPython, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { startLocal } from "../support/service.js";
import * as incidents from "./incidents.js";

const { FASTAPI, flask, ownFrame, placeOf, Scene } = incidents;
const python = anyPython(WEB_MODULES);
const local = async (app = flask()) => Scene.of(await startLocal({ app, python: python.path }));

describeUnless(dockerLack, "in a hardened container", () => {
  it("a healthy service is called so, and the cause comes first for leaks, a hot loop, a deadlock and a regex", async () => {
    await using scene = await Scene.inContainer({ app: flask() });
    await incidents.expectHealthy(scene);
    await incidents.expectLeaks(scene);
    await incidents.expectHotLoop(scene);
    await incidents.expectDeadlock(scene);
    await incidents.expectRegex(scene);
  }, 180_000);
});

describeUnless(python.lack, "stacks", () => {
  it("puts a leaked semaphore before 100 idle tasks, and a call that blocks the loop before that", async () => {
    await using scene = await local(FASTAPI);
    await incidents.expectLeakedSemaphore(scene);
    scene.hang("/rates");
    const [pooled] = (await scene.once("threads", "waiting")).workers[0].threads;
    expect([pooled.requests, ownFrame(pooled)]).toMatchObject([["GET /rates"], placeOf("refresh")]);
    scene.hang("/nap");
    expect((await scene.once("threads", "blocking")).summary).toContain("GET /nap, blocks the event loop in nap");

    const { stdout } = await podbreak(["stacks", ...about(scene.service)]);
    expect(stdout).toMatch(/Holds up others: .*> time.sleep\(3600\).*Blocked: .*Waiting: .*\n {2}Idle: [^\n]*\n$/s);
    expect((await podbreak(["stacks", ...about(scene.service), "--all"])).stdout).toMatch(
      /_bootstrap.*Idle: 50 tasks/s,
    );
  });

  it("puts a lock's holder before those that wait for it", async () => {
    await using scene = await local();
    scene.hang("/rates/refresh");
    await scene.once("threads", "waiting");
    scene.hang("/rates/read");
    const [holder, waiter] = (await scene.once("threads", "blocking")).workers[0].threads;
    expect([ownFrame(holder), ownFrame(waiter)]).toMatchObject([placeOf("refresh"), placeOf("read")]);
    expect(waiter.waits_for).toBe(`the lock self.lock, held by thread ${holder.names[0]}`);
  });

  it("does not take one request after another at the same line for a hang", async () => {
    await using scene = await local(flask(""));
    expect((await scene.under(Array(6).fill("/fetch"), "stacks")).healthy).toBe(true);
  });
});

describeUnless(python.lack, "profile", () => {
  it("counts waiting only when asked, leaves out threads at rest, and writes both kinds of file", async () => {
    const folder = testFolder();
    await using scene = await local();
    const sampled = (name: string, idle: boolean) =>
      scene.under(Array(4).fill("/fetch"), "profile", { duration_s: 2, idle, save: join(folder, name) });

    const waiting = await sampled("waiting.svg", true);
    expect(waiting.functions[0]).toMatchObject({ function: "fetch", ...placeOf("fetch") });
    expect(JSON.stringify(waiting)).not.toMatch(/consume|tidy/);
    expect(readFileSync(waiting.file, "utf8")).toContain(`<title>fetch (${placeOf("fetch").file}:`);
    const { summary, file } = await sampled("running.json", false);
    const { shared, profiles } = JSON.parse(readFileSync(file, "utf8"));
    expect(summary).toContain("no function of yours stands out");
    expect([profiles.length, profiles[0].samples.length]).toEqual([1, profiles[0].weights.length]);
    expect(Math.max(-1, ...profiles[0].samples.flat())).toBe(shared.frames.length - 1);

    writeFileSync(join(folder, "logo.svg"), "<svg/>");
    for (const name of ["logo.svg", "profile.png"]) {
      const { error } = await podbreakJson(["profile", ...about(scene.service), "--save", join(folder, name)]);
      expect(error.code).toBe("INVALID_ARGUMENT");
    }
  });
});
