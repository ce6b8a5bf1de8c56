import { onTestFinished, vi } from "vitest";
import type { Instance } from "../../src/runtime/instance.js";
import { parseTarget } from "../../src/runtime/target.js";

/** A program that prints each signal that it is sent, and that only SIGKILL ends. */
export const STUBBORN = [
  "python",
  "-uc",
  `import signal
for number in (1, 3, 15, 37): signal.signal(number, lambda number, _: print("got", number))
print("ready")
while True: signal.pause()`,
];

/** The container, as found on the engine at that address. */
export async function instanceAt(url: string, name: string): Promise<Instance> {
  vi.stubEnv("DOCKER_HOST", url);
  try {
    const target = parseTarget(`container/${name}`, { folder: "/" });
    return (await target.find(new AbortController().signal))[0];
  } finally {
    vi.unstubAllEnvs();
  }
}

/** A call of `whenStopping`, which is aborted when the test ends. */
export function watch(instance: Instance) {
  const controller = new AbortController();
  const watching = { done: instance.whenStopping(controller.signal), isSettled: false, controller };
  const settle = () => {
    watching.isSettled = true;
  };
  watching.done.then(settle, settle);
  onTestFinished(() => controller.abort());
  return watching;
}
