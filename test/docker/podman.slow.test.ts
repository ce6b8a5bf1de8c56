import { join } from "node:path";
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { run } from "../support/command.js";
import { inLab, REPOSITORY } from "../support/lab.js";
import { Mcp } from "../support/mcp.js";
import { growingTo } from "../support/memory.js";
import { podbreakJson } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, markIn } from "../support/service.js";
import { appImage } from "../support/services/container.js";
import { uniqueName } from "../support/services/shape.js";
import { forwardEngine } from "./forwarder.js";
import { NOT_DUMPABLE } from "./plain-containers.js";
import { instanceAt, STUBBORN, watch } from "./watching.js";

const podman = (...args: string[]) => run([join(REPOSITORY, "test/lab/podman"), ...args]);

describeUnless(inLab ? undefined : "Podman runs only in the lab", "Podman", () => {
  let socket: string;
  let image: string;

  beforeAll(async () => {
    socket = (await podman("up")).trim();
    image = await appImage({ app: APPS.stdlib });
    await podman("load", image);
  });
  afterAll(() => podman("down"));

  /** Returns once the program has printed `ready`. */
  async function start(command: string[], ...flags: string[]) {
    const name = uniqueName();
    const limits = ["--cpus=1", "--memory=100m", "--memory-swap=100m", "--pids-limit=50", ...flags];
    const confined = ["--network=none", "--user=1000:1000", "--cap-drop=ALL", "--log-driver=k8s-file"];
    await podman("run", "--detach", `--name=${name}`, ...confined, ...limits, `localhost/${image}`, ...command);
    await vi.waitFor(async () => expect(await podman("logs", name)).toContain("ready"), { timeout: 60_000 });
    return {
      name,
      status: async () => (await podman("inspect", "--format={{.State.Status}}", name)).trim(),
      [Symbol.asyncDispose]: async () => void (await podman("rm", "--force", "--time=0", name)),
    };
  }
  const on = (url: string, ...args: string[]) =>
    podbreakJson([...args, "--source", APPS.stdlib.folder], { env: { DOCKER_HOST: url } });

  it("refuses a container with 3 MiB left, whether the engine is on this machine or not", async () => {
    await using container = await start(["python", "-c", growingTo(97)]);
    using remote = await forwardEngine({ to: socket });
    for (const url of [socket, remote.url]) {
      expect((await on(url, "describe", container.name)).error).toMatchObject({
        code: "LIMIT_EXCEEDED",
        message: expect.stringContaining("Nothing was started"),
        hint: expect.stringContaining("podman update --memory"),
      });
    }
    expect(await container.status()).toBe("running");
  });

  it("refuses a container that is near its pids limit", async () => {
    await using container = await start(STUBBORN, "--pids-limit=12");
    expect((await on(socket, "describe", container.name)).error).toMatchObject({
      message: expect.stringMatching(/leaves 11 threads.*Nothing was started/),
      details: { blocker: "pids" },
    });
  });

  it("takes a snapshot in a container whose limit is filled with file cache", async () => {
    const fill = "dd if=/dev/zero of=/tmp/cached bs=1M count=150 oflag=dsync status=none";
    const serve =
      "import routes; server = routes.Server(('', 8000), routes.Handler); print('ready'); server.serve_forever()";
    await using container = await start(["sh", "-c", `${fill} && exec python -uc "${serve}"`]);
    const at = `routes.py:${markIn(join(APPS.stdlib.folder, "routes.py"), "sync").line}`;
    const result = await on(socket, "snapshot", container.name, "--at", at, "--request", "GET /sync/5");
    expect(result).toMatchObject({ ok: true, snapshots: [{ function: "sync_handler" }] });
  });

  it("starts a helper beside a member of a pod, with a tmpfs mount", async () => {
    const pod = uniqueName();
    await podman("pod", "create", "--infra=false", "--share=", pod);
    onTestFinished(async () => void (await podman("pod", "rm", "--force", pod)));
    await using container = await start(NOT_DUMPABLE, `--pod=${pod}`, "--mount=type=tmpfs,dst=/scratch");
    expect(await on(socket, "exec", container.name, "6 * 7")).toMatchObject({ results: [{ result: "42" }] });
  });

  it("lets a container be removed while a helper is beside it", async () => {
    const container = await start(NOT_DUMPABLE);
    await using mcp = await Mcp.start(["--source", APPS.stdlib.folder], { DOCKER_HOST: socket });
    expect((await mcp.call("attach", { container: container.name })).workers).toMatchObject([{ way_in: "helper" }]);
    await container[Symbol.asyncDispose]();
    await expect.poll(() => podman("ps", "--all", "--quiet"), { timeout: 60_000 }).toBe("");
  });

  it("starts no helper for a run of the container that has ended", async () => {
    await using container = await start(STUBBORN);
    const before = await instanceAt(socket, container.name);
    await podman("restart", "--time=0", container.name);
    await expect(before.startHelper?.(["python"], AbortSignal.timeout(60_000))).rejects.toThrow("stopped or restarted");
    expect(await podman("ps", "--all", "--quiet", "--filter=label=podbreak.helper")).toBe("");
  });

  it.each(["stop", "restart"])(
    "tells of `podman %s` while the container still runs, and not of SIGHUP",
    async (verb) => {
      await using container = await start(STUBBORN);
      const watching = watch(await instanceAt(socket, container.name));
      await podman("kill", "--signal=HUP", container.name);
      await vi.waitFor(async () => expect(await podman("logs", container.name)).toContain("got 1"), {
        timeout: 60_000,
      });
      expect(watching.isSettled).toBe(false);

      const stopping = podman(verb, "--time=10", container.name);
      await watching.done;
      expect(await container.status()).toBe("stopping");
      await stopping;
    },
  );
});
