import { expect, it, vi } from "vitest";
import { docker } from "../support/docker.js";
import { describeUnless } from "../support/requirements.js";
import { ENGINE, forwardEngine, socketLack } from "./forwarder.js";
import { printed, runContainer } from "./plain-containers.js";
import { instanceAt, STUBBORN, watch } from "./watching.js";

const soon = (check: () => unknown) => vi.waitFor(check, { timeout: 30_000 });
const isRunning = async (name: string) => JSON.parse(await docker("inspect", "--format={{.State.Running}}", name));

async function stubborn(...flags: string[]) {
  const container = await runContainer(STUBBORN, flags);
  await printed(container.name, "ready");
  return container;
}

describeUnless(socketLack, "watching for a container's stop", () => {
  it.each([
    ["stop", []],
    ["restart", []],
    ["stop", ["--stop-signal=SIGQUIT"]],
    ["stop", ["--stop-signal=3"]],
    ["stop", ["--stop-signal=SIGRTMIN+3"]],
  ])("tells of `docker %s` %j while the container still runs", async (command, flags) => {
    await using container = await stubborn(...flags);
    const { done } = watch(await instanceAt(ENGINE, container.name));
    const stopping = docker(command, "--time=600", container.name);
    await done;
    expect(await isRunning(container.name)).toBe(true);
    await docker("kill", container.name);
    await stopping;
  });

  it("passes over SIGHUP and another container's stop, tells of SIGTERM, and then hangs up", async () => {
    await using container = await stubborn("--stop-signal=SIGQUIT");
    await using other = await stubborn();
    using engine = await forwardEngine();
    const watching = watch(await instanceAt(engine.url, container.name));
    await soon(() => expect(engine.open("/events")).toBe(1));

    await docker("kill", "--signal=HUP", container.name);
    await printed(container.name, "got 1");
    const later = watch(await instanceAt(engine.url, other.name));
    await docker("kill", "--signal=TERM", other.name);
    await later.done;
    expect(watching.isSettled).toBe(false);

    await docker("kill", "--signal=TERM", container.name);
    await watching.done;
    await soon(() => expect(engine.open("/events")).toBe(0));
  });

  it("tells of a stop that began earlier and of a run that has ended, but not in the next run", async () => {
    await using container = await stubborn();
    const first = await instanceAt(ENGINE, container.name);
    await docker("kill", "--signal=TERM", container.name);
    await watch(first).done;
    await docker("restart", "--time=0", container.name);
    await watch(first).done;

    using engine = await forwardEngine();
    const next = watch(await instanceAt(engine.url, container.name));
    await soon(() => expect(engine.open("/events")).toBe(1));
    await docker("exec", container.name, "true");
    expect(next.isSettled).toBe(false);
    await docker("kill", container.name);
    await next.done;
  });

  it("rejects and hangs up when it is aborted", async () => {
    await using container = await stubborn();
    using engine = await forwardEngine();
    const { done, controller } = watch(await instanceAt(engine.url, container.name));
    await soon(() => expect(engine.open("/events")).toBe(1));
    controller.abort(new Error("enough"));
    await expect(done).rejects.toThrow("enough");
    await soon(() => expect(engine.open("/events")).toBe(0));
  });

  it.each([
    [403, "FORBIDDEN"],
    [200, "RUNTIME_UNREACHABLE"],
  ])("rejects when the request for events ends with status %i", async (status, code) => {
    await using container = await stubborn();
    using engine = await forwardEngine({ replace: { path: "/events", status, body: { message: "no" } } });
    await expect(watch(await instanceAt(engine.url, container.name)).done).rejects.toMatchObject({ code });
  });
});
