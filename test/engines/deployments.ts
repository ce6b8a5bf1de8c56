import { expect, it, onTestFinished } from "vitest";
import { IDLE } from "../docker/plain-containers.js";
import { uniqueName } from "../support/services/shape.js";
import { type GuestEngine, guest, put } from "./guest.js";

/** Like the engines' own, it lets a process trace only those of the same profile. */
const PROFILE = `
profile podbreak-test flags=(attach_disconnected,mediate_deleted) {
  file, network, capability, signal,
  ptrace (trace, read, tracedby, readby) peer=podbreak-test,
}`;

export function matchesAppArmorProfile(engine: () => GuestEngine): void {
  it.each(["unconfined", "podbreak-test"])("a container with the AppArmor profile %s is entered", async (profile) => {
    await put("/tmp/profile", PROFILE);
    await guest("in", "apparmor_parser", "--replace", "/tmp/profile");
    await using container = await engine().run(IDLE, ["--network=none", `--security-opt=apparmor=${profile}`]);
    const code = "open('/proc/self/attr/current').read()";
    expect(await engine().podbreak(["exec", container.name, code])).toMatchObject({
      results: [{ result: expect.stringContaining(profile) }],
    });
  });
}

export function outlivesItsImage(engine: () => GuestEngine): void {
  it("a container whose image was rebuilt on the containerd store is entered, with a note", async () => {
    const name = uniqueName();
    async function build(version: number) {
      await put(`/tmp/${name}/Dockerfile`, `FROM ${engine().image}\nENV VERSION=${version}`);
      await guest("as-user", "docker", "--host=unix:///run/user/1000/docker.sock", "build", "-t", name, `/tmp/${name}`);
    }
    await guest("in", "mkdir", `/tmp/${name}`);
    await build(1);
    onTestFinished(async () => void (await engine().docker("rmi", name)));
    await using container = await engine().run(IDLE, ["--network=none"], name);
    await build(2);
    const id = await engine().docker("inspect", "--format={{.Image}}", container.name);
    await expect(engine().docker("image", "inspect", id)).rejects.toThrow("No such image");
    expect(await engine().podbreak(["exec", container.name, "6 * 7"])).toMatchObject({
      results: [{ result: "42" }],
      notes: [expect.stringContaining(`today's ${name}`)],
    });
  });
}

export function findsPodmanCompose(engine: () => GuestEngine): void {
  it("a service of podman-compose is found and entered in its pod, without the containers of `run`", async () => {
    const project = uniqueName();
    const api = { image: engine().image, pull_policy: "never", command: IDLE, network_mode: "none" };
    await put(`/tmp/${project}.yaml`, JSON.stringify({ services: { api } }));
    const compose = (...args: string[]) =>
      guest("as-user", "podman-compose", "-p", project, "-f", `/tmp/${project}.yaml`, ...args);
    onTestFinished(async () => void (await guest("as-user", "podman", "pod", "rm", "--force", `pod_${project}`)));
    await compose("up", "--detach");
    await compose("run", "--detach", "api");
    expect(await engine().podbreak(["exec", `compose/${project}/api`, "6 * 7"])).toMatchObject({
      results: [{ instance: `${project}_api_1`, result: "42" }],
    });
  });
}
