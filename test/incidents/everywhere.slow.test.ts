import { chmodSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { run } from "../support/command.js";
import { docker, dockerLack, type ImageKind } from "../support/docker.js";
import { testFolder } from "../support/folders.js";
import { clusterLack } from "../support/kubernetes.js";
import type { Answer } from "../support/mcp.js";
import { about, podbreakJson, start } from "../support/podbreak.js";
import { PYTHON_VERSIONS } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type ContainerOptions, seccomp, startContainer, startDeployment } from "../support/service.js";
import { appImage } from "../support/services/container.js";
import { buildExtension, coreLack, expectCrash } from "./core.js";
import * as incidents from "./incidents.js";

const { FASTAPI, FOLDER, flask, hardened, LIMITS, PLANTED, Scene } = incidents;
const IMAGES = [
  ...PYTHON_VERSIONS.map((each) => (each === "3.12" ? "shared" : `python${each}`)),
  "non-pie",
] as ImageKind[];

async function expectThreadedCauses(options: ContainerOptions): Promise<void> {
  await using scene = await Scene.inContainer(options);
  await incidents.expectHealthy(scene);
  await incidents.expectLeaks(scene);
  await incidents.expectHotLoop(scene);
  await incidents.expectDeadlock(scene);
  // Debian's interpreter, the one that is not PIE, has no symbols.
  await incidents.expectRegex(scene, !/python3\.(9|10)|non-pie/.test(options.image ?? ""));
}

describeUnless(dockerLack, "each cause is found in a hardened container", () => {
  it.each(IMAGES)("of %s, on threads", (image) => expectThreadedCauses({ app: flask(), image }));

  it.each(IMAGES)("of %s, on an event loop", async (image) => {
    await using scene = await Scene.inContainer({ app: FASTAPI, image });
    await incidents.expectHealthy(scene);
    await incidents.expectLeakedSemaphore(scene);
    await incidents.expectLeakedTasks(scene);
  });

  it.each<[string, Partial<ContainerOptions>]>([
    ["whose workers are not dumpable", { args: ["--user", "1000", "--group", "1000"], user: "0", caps: "default" }],
    ["that may not call ptrace", { runFlags: [seccomp("ptrace-errno")] }],
  ])("%s, through a helper", (_, options) => expectThreadedCauses({ app: flask(), ...options }));

  it("whose root has to become the worker's user", async () => {
    const { command, ...app } = flask();
    const dropped = ["setpriv", "--reuid=54321", "--regid=54321", "--clear-groups", ...command];
    await using scene = await Scene.inContainer({ app: { ...app, command: dropped }, user: "0", caps: "default" });
    scene.hang("/spin");
    await scene.once("threads", "busy");
    expect((await scene.ask("profile", { duration_s: 1, allow_helper: false })).functions[0].function).toBe("spin");
  });

  it("with four sync workers, of which one is stuck", async () => {
    await using scene = await Scene.inContainer({ app: flask("", 4) });
    await incidents.expectHealthy(scene);
    await incidents.expectRegex(scene);
  });

  it("under gevent", async () => {
    await using scene = await Scene.inContainer({ app: flask("--worker-class gevent"), image: "servers" });
    await incidents.expectHealthy(scene);
    scene.hang("/rates/refresh");
    const [first] = (await scene.once("tasks", "waiting")).workers[0].tasks;
    expect([first.requests, incidents.ownFrame(first)]).toMatchObject([
      ["GET /rates/refresh"],
      incidents.placeOf("refresh"),
    ]);
  });
});

describeUnless(clusterLack, "on a Deployment of two replicas", () => {
  it("all are profiled, and the stuck one comes first", async () => {
    await using scene = await Scene.of(await startDeployment({ app: flask(), replicas: 2, env: { PLANTED } }));
    await incidents.expectHealthy(scene);
    await incidents.expectLeaks(scene, 15); // requests are slow here, and each worker must get each kind in each third
    await incidents.expectHotLoop(scene);
    expect((await scene.ask("profile", { duration_s: 1 })).workers).toHaveLength(2);
    await incidents.expectRegex(scene);
  });
});

describeUnless(dockerLack, "where py-spy cannot run", () => {
  it.each([
    ["without memfd_create", [seccomp("memfd-errno")], /memfd_create fails/],
    ["without room", ["--memory=130m"], /memory limit leaves/],
  ])("%s, stacks uses the agent, and says what is missing", async (_, runFlags, reason) => {
    await using scene = await Scene.inContainer({ app: flask(), runFlags });
    scene.hang("/reserve", "/refund");
    const { notes } = await scene.once("threads", "deadlocked", { native: true });
    expect(notes.join(" ")).toMatch(/native frames .* are missing/);
    expect(notes.join(" ")).toMatch(reason);
    const { error } = await scene.mcp.attempt("profile", { container: scene.service.target, native: true });
    expect(error).toMatchObject({
      code: expect.stringMatching(/READER_UNAVAILABLE|LIMIT_EXCEEDED/),
      message: expect.stringMatching(reason),
    });
  });

  it("stacks gives both reasons if the GIL is held too", async () => {
    await using scene = await Scene.inContainer({ app: flask(), runFlags: [seccomp("memfd-errno")] });
    scene.hang("/check");
    const { error } = await scene.mcp.attempt("stacks", { container: scene.service.target });
    expect(error).toMatchObject({
      code: "INJECTION_FAILED",
      message: expect.stringMatching(/holding the GIL.*memfd_create/),
    });
  });
});

describeUnless(dockerLack, "a profile that stops threads", () => {
  const PROCESSES = `
import glob, json
rows = [open(path).read() for path in glob.glob("/proc/[0-9]*/task/*/stat")]
lines = {path.split("/")[2]: open(path).read() for path in glob.glob("/proc/[0-9]*/cmdline")}
print(json.dumps({"states": [row.rpartition(") ")[2][0] for row in rows], "samplers": [pid for pid, line in lines.items() if line.startswith("py-spy")]}))`;

  it.each(["podbreak", "its relay"])("leaves no sampler and no stopped thread when %s is killed", async (victim) => {
    await using service = await startContainer(hardened({ app: flask() }));
    const look = async (): Promise<Answer> => JSON.parse(await service.exec("python", "-c", PROCESSES));
    for (let round = 0; round < 3; round++) {
      await using running = await start(["profile", ...about(service), "--native", "--idle", "--duration", "300"]);
      await running.until(/Armed/, "stderr");
      const sampler = await vi.waitUntil(async () => (await look()).samplers[0], { timeout: 20_000 });
      const killParent = `import os; os.kill(int(open("/proc/${sampler}/stat").read().rpartition(") ")[2].split()[1]), 9)`;
      if (victim === "podbreak") running.child.kill("SIGKILL");
      else await service.exec("python", "-c", killParent);
      await vi.waitFor(async () => expect((await look()).samplers).toEqual([]), { timeout: 15_000 });
      expect((await look()).states.join("")).not.toMatch(/[tT]/);
      expect((await service.get("/health")).status).toBe(200);
    }
    if (victim === "podbreak") expect(await service.logs()).not.toContain("SIGKILL");
  });
});

describeUnless(dockerLack ?? coreLack, "the core file of a container", () => {
  it.each(IMAGES)("of %s is read with the image's files, and refused without them", async (image) => {
    const folder = testFolder();
    const [cores, root] = [join(folder, "cores"), join(folder, "image")];
    for (const each of [cores, root]) mkdirSync(each);
    chmodSync(cores, 0o777);
    await buildExtension(folder);
    const flags = [
      ...LIMITS,
      "--ulimit=core=-1",
      `--volume=${cores}:/cores`,
      "--workdir=/cores",
      `--env=PLANTED=${PLANTED}`,
    ];
    const id = (
      await docker("create", ...flags, await appImage({ app: flask(), image }), "python", "/app/crash.py")
    ).trim();
    onTestFinished(async () => void (await docker("rm", "--force", id)));
    await docker("cp", join(folder, "parcel.so"), `${id}:/app/`);
    await docker("start", id);
    expect((await docker("wait", id)).trim()).toBe("139");
    await run(["sh", "-c", 'docker export "$0" | tar -x -C "$1"', id, root]);

    const read = (...args: string[]) =>
      podbreakJson(["stacks", "--source", FOLDER, "--core", join(cores, readdirSync(cores)[0] as string), ...args]);
    expectCrash(await read("--root", root));
    expect((await read("--root", cores)).error.code).toBe("BAD_CORE");
  });
});
