import { expect, it, onTestFinished } from "vitest";
import { docker, dockerLack, image } from "../support/docker.js";
import { Mcp } from "../support/mcp.js";
import { podbreakJson } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { uniqueName } from "../support/services/shape.js";
import { crashingImage, GUNICORN, SERVICE } from "./crashing-image.js";
import { mark } from "./launching.js";

describeUnless(dockerLack, "the copy of a container", () => {
  async function copyOf(...runArguments: string[]) {
    const name = uniqueName();
    await docker("create", `--name=${name}`, ...runArguments);
    return podbreakJson(["run", "--in", name, "--copy", "--source", SERVICE]).finally(() =>
      docker("rm", "--force", name),
    );
  }

  it("stops at a lifespan error that uvicorn only logs", async () => {
    const { stop } = await copyOf("--read-only", await crashingImage(), "python", "-m", "uvicorn", "lifespan:app");
    expect(stop).toMatchObject({ ...mark("service/lifespan.py", "crash"), exception: { type: "TimeoutError" } });
  });

  it("stops at an import error that Celery wraps in its own", async () => {
    const app = [`--volume=${SERVICE}:/app:ro`, "--workdir=/app", "--env=PYTHONPATH=lib", "--env=DATABASE=db"];
    const { stop } = await copyOf(...app, await image("servers"), "celery", "-A", "app", "worker");
    expect(stop).toMatchObject({ ...mark("service/app.py", "crash"), exception: { type: "ValueError" } });
  });

  it("follows an entry point that drops root", async () => {
    const asUser = ["setpriv", "--reuid=1000", "--regid=1000", "--clear-groups"];
    const { stop } = await copyOf(await crashingImage(), ...asUser, ...GUNICORN);
    expect(stop).toMatchObject(mark("service/app.py", "crash"));
  });

  it("has the original's mounts and networks, without its names there", async () => {
    const [name, first, second] = [uniqueName(), uniqueName(), uniqueName()];
    await Promise.all([first, second].map((network) => docker("network", "create", network)));
    onTestFinished(async () => {
      await docker("rm", "--force", "--volumes", name);
      await docker("network", "rm", first, second);
    });
    const mounts = ["--volume=/anonymous", "--mount=type=tmpfs,dst=/scratch", `--volume=${SERVICE}:/app:ro`];
    const flags = [`--name=${name}`, `--network=${first}`, "--network-alias=api", "--restart=always", ...mounts];
    await docker("create", ...flags, await crashingImage());
    await docker("network", "connect", "--alias=api", second, name);

    await using mcp = await Mcp.start(["--source", SERVICE]);
    const { stop } = await mcp.call("launch", { container: name, copy: true, wait_s: 50 });
    const [original, copy] = JSON.parse(await docker("inspect", name, stop.instance));
    const mountsOf = ({ Mounts }) => Mounts.map(({ Source, Destination, RW }) => [Destination, Source, RW]).sort();
    expect(mountsOf(copy)).toEqual(mountsOf(original));
    expect(Object.keys(copy.NetworkSettings.Networks).sort()).toEqual([first, second].sort());
    expect(JSON.stringify(copy.NetworkSettings)).not.toContain('"api"');

    await mcp.call("session_stop");
    await docker("volume", "inspect", original.Mounts.find(({ Type }) => Type === "volume").Name);
  });

  it("quotes an entry point that fails before it starts Python", async () => {
    const { error } = await copyOf(await crashingImage(), "sh", "-c", "echo no settings >&2; exit 7");
    expect(error).toMatchObject({ code: "NO_PYTHON", message: expect.stringMatching(/code 7.*no settings/s) });
  });
});
