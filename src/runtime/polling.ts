import { setTimeout as delay } from "node:timers/promises";
import { PodbreakError, toPodbreakError } from "../errors.js";

/** After the first answer, this many retryable failures in a row are tolerated. */
const MAX_FAILURES = 5;

/** Asks until the answer is yes. It rejects when the signal aborts, or when no answer can be had. */
export async function pollUntil(ask: () => Promise<boolean>, milliseconds: number, signal: AbortSignal): Promise<void> {
  for (let failuresLeft = 0; ; ) {
    try {
      if (await ask()) return;
      failuresLeft = MAX_FAILURES;
    } catch (error) {
      if (signal.aborted || !(error instanceof PodbreakError && error.retryable) || failuresLeft-- === 0) throw error;
    }
    await pause(milliseconds, signal);
  }
}

/** Rejects with a coded error if the signal aborts. */
export function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  return delay(milliseconds, undefined, { signal }).catch(() => Promise.reject(toPodbreakError(signal.reason)));
}
