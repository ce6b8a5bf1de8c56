/** Runs py-spy in windows. That bounds its memory, and lets its rate follow what a sample costs in this container. */
import { hasCode, messageOf, PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import { type SampledStack, type Sampling, sampleStacks } from "../../outside/py-spy/sample.js";
import { nameOf } from "../../workers/debuggee.js";
import type { FoundWorker } from "../../workers/found-worker.js";

/** The share of a CPU that py-spy may take for each worker. It comes out of the container's own limit. */
export const SAMPLER_SHARE = 0.03;
/** Samples a second. Neither is round, so as not to keep in step with a timer. */
export const [FIRST_RATE, HIGHEST_RATE] = [13, 29];
const [FIRST_WINDOW_S, WINDOW_S] = [2, 10];

/** `taken` counts the attempts to sample the worker, of which `lost` gave nothing. `rate` is the last window's. */
export async function sampleInWindows(
  worker: FoundWorker,
  wanted: Omit<Sampling, "rate">,
  note: (text: string) => void,
  signal: AbortSignal,
): Promise<{ sampled: SampledStack[]; taken: number; lost: number; rate: number; hasEnded: boolean }> {
  const sampled: SampledStack[] = [];
  const result = { sampled, taken: 0, lost: 0, rate: FIRST_RATE, hasEnded: false };
  for (let [done, rate] = [0, FIRST_RATE]; done < wanted.seconds; ) {
    const seconds = Math.min(done === 0 ? FIRST_WINDOW_S : WINDOW_S, wanted.seconds - done);
    try {
      const began = performance.now();
      const { stacks, lost, cpuSeconds, hasExited } = await sampleStacks(worker, { ...wanted, seconds, rate }, signal);
      result.sampled.push(...stacks);
      result.taken += (hasExited ? Math.min(seconds, (performance.now() - began) / 1000) : seconds) * rate;
      result.lost += lost;
      result.rate = rate;
      if (hasExited)
        throw new PodbreakError("TARGET_NOT_RUNNING", `${nameOf(worker)} has exited.`, { hint: "Try again." });
      rate = Math.max(1, Math.min(HIGHEST_RATE, Math.round((rate * seconds * SAMPLER_SHARE) / cpuSeconds)));
    } catch (error) {
      result.hasEnded = hasCode(error, "TARGET_NOT_RUNNING");
      if (result.taken === 0 || signal.aborted) throw error;
      if (result.hasEnded) break;
      note(`Only the first ${done} s of ${nameOf(worker)} were sampled. ${messageOf(error)}`);
      break;
    }
    done += seconds;
  }
  if (!result.hasEnded && result.lost > 0.9 * result.taken) {
    throw new PodbreakError("READER_UNAVAILABLE", `py-spy could read hardly any sample of ${nameOf(worker)}.`, {
      hint: `Try it ${wanted.isNative ? "without" : "with"} ${mention.argument("native")}.`,
    });
  }
  return result;
}
