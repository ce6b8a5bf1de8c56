import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { expectDebuggable } from "../platforms/debugging.js";
import { run } from "../support/command.js";
import { suiteFolder } from "../support/folders.js";
import { Mcp } from "../support/mcp.js";
import { podbreakJson } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, startContainer } from "../support/service.js";
import { freePort } from "../support/services/local.js";
import { ENGINE, socketLack } from "./forwarder.js";

const which = (name: string) =>
  spawnSync("sh", ["-c", `PATH=$PATH:/usr/sbin; command -v ${name}`], { encoding: "utf8" }).stdout.trim();
const SSHD = which("sshd");
const IS_ROOT = process.getuid?.() === 0;

describeUnless(socketLack ?? (SSHD ? undefined : "sshd is not installed"), "a Docker engine behind ssh", () => {
  const folder = suiteFolder();
  const file = (name: string, ...lines: string[]) =>
    writeFileSync(join(folder, name), `${lines.join("\n")}\n`, { mode: 0o700 });
  const through = (host: string) => ({ DOCKER_HOST: `ssh://${host}`, PATH: `${folder}:${process.env.PATH}` });
  let sshd: ChildProcess | undefined;

  beforeAll(async () => {
    const port = await freePort();
    for (const key of ["host", "user"]) await run(["ssh-keygen", "-t", "ed25519", "-N", "", "-f", join(folder, key)]);
    file(
      "sshd_config",
      `ListenAddress 127.0.0.1:${port}`,
      `HostKey ${folder}/host`,
      `AuthorizedKeysFile ${folder}/user.pub`,
      "AuthenticationMethods publickey",
      "StrictModes no",
      "PidFile none",
      `SetEnv DOCKER_HOST=${ENGINE} "PATH=${process.env.PATH}"`,
    );
    file("known_hosts", `engine ${readFileSync(join(folder, "host.pub"))}`);
    file(
      "ssh_config",
      "HostName 127.0.0.1",
      `Port ${port}`,
      "HostKeyAlias none-such",
      `IdentityFile ${folder}/user`,
      "IdentitiesOnly yes",
      `UserKnownHostsFile ${folder}/known_hosts`,
      "BatchMode yes",
      IS_ROOT ? "User tester" : "",
    );
    file("config", "Host engine", "HostKeyAlias engine", "Host *", `Include ${folder}/ssh_config`);
    // ssh finds its configuration by the passwd entry, not by HOME.
    file("ssh", "#!/bin/sh", `exec ${which("ssh")} -F ${folder}/config "$@"`);

    let log = "";
    const command = `${SSHD} -D -e -f ${folder}/sshd_config`;
    // As root it needs an account and a folder on the machine, so there it runs as a user of its own namespaces.
    file("passwd", "tester:x:4242:4242::/:/bin/sh");
    const disguise = `mount --bind ${folder}/passwd /etc/passwd && exec unshare --map-user=4242 --map-group=4242`;
    sshd = IS_ROOT
      ? spawn("unshare", ["--mount", "sh", "-c", `${disguise} ${command}`])
      : spawn("sh", ["-c", `exec ${command}`]);
    sshd.stderr?.on("data", (chunk) => (log += chunk));
    await vi.waitFor(() => expect(log).toContain("listening"), { timeout: 30_000 });
  });
  afterAll(() => {
    sshd?.kill();
  });

  it("is debugged by the name that ssh's configuration gives it", async () => {
    await using service = await startContainer({ app: APPS.stdlib });
    await using mcp = await Mcp.start(["--source", service.source], through("engine"));
    await expectDebuggable(mcp, service);
  });

  it("is refused when its host key is unknown, and the error names the endpoint", async () => {
    const { error } = await podbreakJson(["describe", "api"], { env: through("stranger") });
    expect(error).toMatchObject({ code: "RUNTIME_UNREACHABLE", details: { endpoint: "ssh://stranger" } });
    expect(error.message).toContain("Host key verification failed");
    expect(error.hint).toContain("ssh");
  });
});
