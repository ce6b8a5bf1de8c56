import { messageOf } from "../errors.js";
import type { Debuggee } from "../workers/debuggee.js";

/**
 * Lets a worker's threads go once its container is being stopped. An agent notices a SIGTERM of its own, but some
 * servers send their workers none, and only wait for them.
 */
export function drainWhenStopping(debuggee: Debuggee, note: (text: string) => void): void {
  const { backend } = debuggee;
  const instance = debuggee.inspection?.instance;
  if (!instance?.whenStopping || debuggee.isLaunched) return;
  const left = new AbortController();
  backend.once("close", () => left.abort());

  let isWatching = false;
  backend.on("event", ({ event }) => {
    if (event !== "stopped" || isWatching) return;
    isWatching = true;
    instance
      .whenStopping?.(left.signal)
      .then(() => backend.call("drain", {}))
      .catch((error) => {
        isWatching = false;
        if (backend.isOpen) note(`podbreak cannot tell whether ${instance.name} is being stopped: ${messageOf(error)}`);
      });
  });
}
