import { messageOf } from "../errors.js";
import { mergedLogs } from "../inspect/logs.js";
import type { LoggedFailure } from "../plan/failures.js";
import type { LogSummary } from "../plan/log/log-reader.js";
import type { RequestTest } from "../plan/log/requests.js";
import { rootCauseFirst } from "../plan/log/tracebacks/logged-exception.js";
import type { Instance, LogOptions } from "../runtime/instance.js";
import { logReader } from "./fields/plan.js";
import type { Call } from "./operation.js";

export const DEFAULT_TAIL = 250;
const LONG_TAIL = 20_000;
const LONGEST_TAIL = 200_000;

type Report = (instance: Instance, error: unknown) => void;

/**
 * Reads as much of the replicas' logs as a plan needs, or exactly `tail` lines. Health checks soon push a failure out of
 * a short tail, a traceback can be longer than one, and a restart starts a pod's log afresh.
 */
export async function readEnough(
  instances: readonly Instance[],
  { tail, isWanted }: { tail?: number | undefined; isWanted?: RequestTest | undefined },
  call: Pick<Call, "note" | "signal">,
): Promise<LogSummary> {
  const { LogReader } = await logReader();
  const read = async (from: readonly Instance[], options: LogOptions & { tail: number }, report: Report = () => {}) => {
    const reader = new LogReader(isWanted);
    const counts = new Map<string, number>();
    for await (const { text, instance, time } of mergedLogs(from, options, report, call.signal)) {
      reader.push(text, instance, time);
      counts.set(instance, (counts.get(instance) ?? 0) + 1);
    }
    return { ...reader.end(), isTail: Math.max(0, ...counts.values()) >= options.tail };
  };

  let log = await read(instances, { tail: tail ?? DEFAULT_TAIL }, ({ name }, error) =>
    call.note(`The log of ${name} is left out: ${messageOf(error)}`),
  );
  if (tail === undefined) {
    const [latest] = log.failures;
    const isExplained = latest?.raised && latest.requests.length > 0;
    // A runtime may count the pieces of a long line as lines, so a cut traceback is a sign of more too.
    if ((log.isTail && !isExplained) || mayBeCut(latest)) log = await read(instances, { tail: LONG_TAIL });
    if (log.isTail && mayBeCut(log.failures[0])) log = await read(instances, { tail: LONGEST_TAIL });
  }
  const restartable = instances.filter(({ restartsLog }) => restartsLog);
  if (log.failures.length > 0 || restartable.length === 0) return log;
  // A container that has not restarted has no previous log, and the cluster answers with an error.
  const previous = await read(restartable, { tail: tail ?? LONG_TAIL, previous: true }).catch(() => undefined);
  call.signal.throwIfAborted();
  if (!previous?.failures.length) return log;
  call.note("The failure is from the run before the last restart.");
  return previous;
}

function mayBeCut(failure: LoggedFailure | undefined): boolean {
  if (failure?.raised === undefined) return false;
  return failure.isAtTop || rootCauseFirst(failure.raised).some(({ lacksStart }) => lacksStart);
}
