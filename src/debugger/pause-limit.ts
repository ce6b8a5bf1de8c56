import type { PauseCause, PauseLimits } from "../agent/protocol.js";
import { mention } from "../hints.js";
import type { HealthProbe } from "../runtime/instance.js";

export const DEFAULT_MAX_PAUSE_S = 600;
/** The share of the time to a restart that a pause may use. The rest lets the worker answer the last probe. */
const SHARE = 0.7;

export const CAUSES: Record<PauseCause, string> = {
  max_pause: `the pause limit was reached, which ${mention.setting("max_pause_s")} sets`,
  liveness: "the liveness probe would have restarted the container",
  celery: "Celery's time limit would have killed the task",
  rq: "RQ's time limit would have failed the job",
};

/** The soonest that a blocked worker can fail a probe for good: when the block begins just as a check does. */
function secondsToFail({ periodS, timeoutS, failureThreshold }: HealthProbe): number {
  return (failureThreshold - 1) * Math.max(periodS, timeoutS) + timeoutS;
}

/** The kernel accepts a TCP check for a blocked worker, so only the other kinds can fail. */
const affected = (probes: readonly HealthProbe[]) => probes.filter(({ handler }) => handler !== "tcp");
const tenths = (seconds: number) => Math.floor(seconds * 10) / 10;

export function pauseLimits(probes: readonly HealthProbe[], maxPause: number | undefined): PauseLimits {
  const liveness = affected(probes).find(({ kind }) => kind === "liveness");
  return {
    max_pause: maxPause ?? DEFAULT_MAX_PAUSE_S,
    explicit: maxPause !== undefined,
    probe: liveness
      ? {
          limit: tenths(secondsToFail(liveness) * SHARE),
          brief: liveness.timeoutS / 2,
          recovery: liveness.periodS + liveness.timeoutS,
        }
      : null,
  };
}

export function probeWarnings(probes: readonly HealthProbe[], maxPause: number | undefined): string[] {
  const blocking = "A stop that blocks a worker (an async handler, or a sync worker)";
  return affected(probes).flatMap((probe) => {
    const seconds = secondsToFail(probe);
    const limit = tenths(seconds * SHARE);
    if (seconds >= (maxPause ?? DEFAULT_MAX_PAUSE_S) / SHARE) return [];
    if (probe.kind === "readiness") {
      return `${blocking} can fail the readiness probe in ${seconds} s, which takes the pod out of its Service.`;
    }
    if (probe.kind === "healthcheck")
      return `${blocking} can make the health check mark the container unhealthy in ${seconds} s.`;
    return maxPause === undefined
      ? `${blocking} is resumed after ${limit} s, before the liveness probe can restart the container.`
      : `${mention.setting("max_pause_s")} overrides the ${limit} s that the liveness probe allows. ${blocking} can restart the container in ${seconds} s.`;
  });
}
