/** Containers that run one small program and serve nothing. */
import { expect } from "vitest";
import { run } from "../support/command.js";
import { docker, image } from "../support/docker.js";
import { uniqueName } from "../support/services/shape.js";

/** Keeps a container running until it is told to stop. */
export const IDLE = ["python", "-c", "import signal; signal.signal(15, lambda *_: exit()); signal.pause()"];

/** Says `ready` once only a helper container can enter it. */
export const NOT_DUMPABLE = [
  "python",
  "-uc",
  "import ctypes, signal; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0); print('ready'); signal.pause()",
];

export const printed = (container: string, text: string) =>
  expect.poll(() => docker("logs", container), { timeout: 60_000 }).toContain(text);

/** Writes to the log of a container that runs as root. */
export async function write(container: string, text: string, descriptor: 1 | 2 = 1): Promise<void> {
  await run(["docker", "exec", "-i", container, "sh", "-c", `cat >/proc/1/fd/${descriptor}`], { input: text });
}

export async function runContainer(command: string[], flags: string[] = [], from?: string) {
  const name = uniqueName();
  await docker("run", "--detach", `--name=${name}`, "--network=none", ...flags, from ?? (await image()), ...command);
  return { name, [Symbol.asyncDispose]: async () => void (await docker("rm", "--force", name)) };
}
