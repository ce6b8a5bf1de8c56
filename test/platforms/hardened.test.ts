import { expect, it } from "vitest";
import { dockerLack } from "../support/docker.js";
import { Mcp } from "../support/mcp.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, startContainer } from "../support/service.js";
import { expectDebuggable } from "./debugging.js";

const PYTHON = "/opt/odd/bin/python3.12";
const WRITABLE_FOLDERS = `
import os
for folder, folders, _ in os.walk("/"):
    folders[:] = [name for name in folders if folder + name not in ("/proc", "/sys")]
    if os.access(folder, os.W_OK): print(folder)`;

describeUnless(dockerLack, "a hardened container", () => {
  it("is debugged with no shell, writable folder, capability, passwd entry or Python on PATH", async () => {
    await using service = await startContainer({
      app: { ...APPS.stdlib, command: [PYTHON, ...APPS.stdlib.command.slice(1)] },
      dockerfile: [
        `RUN mkdir -p /opt/odd/bin && mv /usr/local/bin/python3.12 ${PYTHON} && ln -s /usr/local/lib /opt/odd/lib` +
          " && rm -r /usr/local/bin /usr/sbin /usr/bin",
      ],
      user: "54321:54321",
      readOnly: true,
      runFlags: ["--ipc=none", "--security-opt=no-new-privileges"],
    });
    await expect(service.exec("/bin/sh", "-c", ":")).rejects.toThrow();
    // /dev/mqueue is for POSIX message queues, and can hold no file.
    expect(await service.exec(PYTHON, "-c", WRITABLE_FOLDERS)).toMatch(/^(\/dev\/mqueue\n)?$/);

    await using mcp = await Mcp.on(service);
    await expectDebuggable(mcp, service, { allow_helper: false });
  });
});
