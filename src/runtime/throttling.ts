import { PodbreakError } from "../errors.js";
import { pause } from "./polling.js";

/** kubectl retries as often. */
const RETRIES = 10;
/** The waits may add up to this many seconds, or to `patienceS` if that is more. */
const PATIENCE_S = 30;

/** An answer that asks the client to come back later. */
export class Throttled extends Error {
  private constructor(
    readonly status: number,
    readonly seconds: number,
  ) {
    super(`HTTP ${status}`);
  }

  /** Undefined for any other answer. `Retry-After` is a number of seconds or a date. */
  static from(status: number, retryAfter: string | undefined): Throttled | undefined {
    const asked = /^\d+$/.test(retryAfter ?? "")
      ? Number(retryAfter)
      : (Date.parse(retryAfter ?? "") - Date.now()) / 1000;
    if (Number.isNaN(asked)) return status === 429 ? new Throttled(status, 1) : undefined;
    return status === 429 || status >= 500 ? new Throttled(status, Math.max(0, Math.ceil(asked))) : undefined;
  }
}

/** Makes the attempt again for as long as it throws `Throttled`, within the limits above. */
export async function whileThrottled<Answer>(
  attempt: () => Promise<Answer>,
  { server, patienceS = 0 }: { server: string; patienceS?: number },
  signal: AbortSignal,
): Promise<Answer> {
  for (let tries = 1, waitedS = 0; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Throttled)) throw error;
      const { status, seconds } = error;
      waitedS += seconds;
      if (tries > RETRIES || waitedS > Math.max(PATIENCE_S, patienceS)) {
        const message = `${server} is too busy (HTTP ${status}), and asks for a wait of ${seconds} s.`;
        throw new PodbreakError("RUNTIME_UNREACHABLE", message, {
          hint: "Try again later.",
          details: { status, tries, retry_after_s: seconds },
        });
      }
      await pause(seconds * 1000, signal);
    }
  }
}
