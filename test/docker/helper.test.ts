import { expect, it, onTestFinished } from "vitest";
import { docker, dockerLack, image } from "../support/docker.js";
import { podbreak, podbreakJson } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { uniqueName } from "../support/services/shape.js";
import { NOT_DUMPABLE, printed, runContainer } from "./plain-containers.js";

const exec = (name: string, ...flags: string[]) => podbreakJson(["exec", name, "6 * 7", ...flags]);
const ENTERED = { results: [{ result: "42" }] };

describeUnless(dockerLack, "the helper container", () => {
  it("starts beside a container with a tmpfs mount, and still finds a Python that is in a volume", async () => {
    const volume = uniqueName();
    onTestFinished(async () => void (await docker("volume", "rm", volume)));
    const mounts = ["--mount=type=tmpfs,dst=/scratch", `--volume=${volume}:/opt/own`];
    const copied = ["sh", "-c", 'cp -L "$(command -v python)" /opt/own && exec /opt/own/"$@"', "sh", ...NOT_DUMPABLE];
    await using container = await runContainer(copied, mounts, await image("non-pie"));
    await printed(container.name, "ready");
    expect((await exec(container.name, "--no-allow-helper")).error.code).toBe("PTRACE_DENIED");
    expect(await exec(container.name, "--python-bin=/opt/own/python")).toMatchObject(ENTERED);
  });

  it("is made from the image's name once its id is gone, as a copy is, with a note", async () => {
    const [name, base] = [`podbreak-test/${uniqueName()}`, await image()];
    await using source = await runContainer(["true"]);
    const id = (await docker("commit", source.name, name)).trim();
    await using container = await runContainer(NOT_DUMPABLE, ["--init"], name);
    await printed(container.name, "ready");
    await docker("kill", container.name); // the classic store keeps the image of a container that runs
    await docker("rmi", "--force", id);
    await docker("start", container.name);
    await printed(container.name, "ready\nready");
    expect((await exec(container.name)).error).toMatchObject({
      message: expect.stringContaining(`nor any named ${name}`),
      hint: expect.stringContaining(`Build or pull ${name}`),
    });

    await docker("tag", base, name);
    onTestFinished(async () => void (await docker("rmi", name)));
    const notes = expect.arrayContaining([expect.stringContaining(`today's ${name}`)]);
    expect(await exec(container.name)).toMatchObject({ ...ENTERED, notes });
    const copy = await podbreak(["run", "--in", container.name, "--copy", "--code", "pass"]);
    expect(copy).toMatchObject({ status: 0, stderr: expect.stringContaining(`today's ${name}`) });
  });
});
