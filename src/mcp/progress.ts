import type { ProgressToken, ServerNotification } from "@modelcontextprotocol/sdk/types.js";

const EVERY_MS = 3000;

export interface Progress {
  report(message: string): void;
  stop(): void;
}

/** Reports each step at once, and again every few seconds, so that a client can tell a long call from a lost one. */
export function startProgress(
  progressToken: ProgressToken | undefined,
  send: (notification: ServerNotification) => Promise<void>,
): Progress {
  if (progressToken === undefined) return { report() {}, stop() {} };
  let [progress, latest] = [0, "Waiting"];
  const report = (message: string) => {
    latest = message;
    send({ method: "notifications/progress", params: { progressToken, progress: ++progress, message } }).catch(
      () => {},
    );
  };
  const timer = setInterval(() => report(latest), EVERY_MS);
  return { report, stop: () => clearInterval(timer) };
}
