import { expect, it } from "vitest";
import { run } from "../support/command.js";
import { inLab } from "../support/lab.js";
import { executable } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { ENGINE_SOCKET } from "./forwarder.js";

/** Lists containers with no variable set, and with a `/run` of its own in which `path` leads to the engine. */
async function listWith(path: string, setUp = "true") {
  const script = `mount -t tmpfs run /run && mkdir -p "$(dirname "$1")" && ln -s "$2" "$1" && ${setUp} && shift 2 && exec "$@"`;
  const asAnyUser = ["setpriv", "--bounding-set=-dac_override", "env", "-i", "HOME=/run"];
  const command = [...asAnyUser, process.execPath, await executable(), "get", "-o", "json"];
  return JSON.parse(await run(["unshare", "--mount", "sh", "-c", script, "sh", path, ENGINE_SOCKET, ...command]));
}

describeUnless(inLab ? undefined : "hiding /run needs the lab", "with no DOCKER_HOST and no XDG_RUNTIME_DIR", () => {
  it("rootless Docker is found", async () => {
    expect(await listWith("/run/user/0/docker.sock")).toMatchObject({ ok: true });
  });

  it("rootless Podman is found, past a Docker socket that the user may not open", async () => {
    const closed = "install -m 0 /dev/null /run/docker.sock";
    expect(await listWith("/run/user/0/podman/podman.sock", closed)).toMatchObject({ ok: true });
  });

  it("the engine of another user is not used", async () => {
    await expect(listWith("/run/user/1000/docker.sock")).rejects.toThrow("RUNTIME_UNREACHABLE");
  });
});
