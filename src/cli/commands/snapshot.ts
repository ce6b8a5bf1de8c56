import { snapshot } from "../../operations/snapshot.js";
import type { Runner } from "../flags.js";
import { captureText } from "../text/capture.js";

export const run: Runner = async (shell, [target]) => {
  const { at, exception, if: condition, hits, request, requestPort, replay, pid, timeout } = shell.flags;
  const input = { at, exception, condition, hits, request, request_port: requestPort, replay, pid, timeout_s: timeout };
  // Here --timeout is the wait for a hit, so that its end can be explained.
  const result = await shell.call(snapshot, { container: shell.target(target), ...input }, { timeout: undefined });
  await shell.show(result, ({ snapshots }) =>
    snapshots.map((capture) => captureText(capture, "Captured at")).join("\n\n"),
  );
};
