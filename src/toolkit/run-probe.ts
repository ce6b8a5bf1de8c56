/** Runs the probe of `snapshot` or `record`, within one call or in the background. */
import type { WaitingOptions } from "../probes/waiting-probe.js";
import type { Probe } from "./background.js";
import { BACKGROUND_WAIT_S, WAIT_S, type WaitingInput } from "./fields/requests.js";
import { type TargetInput, targetOf, workersOptionsOf } from "./fields/target.js";
import type { Call } from "./operation.js";

/** Kept back from a call's time, to arm the probe and to detach. */
const OVERHEAD_S = 5;

function secondsToWait(seconds: number, call: Call): number {
  return Math.max(call.patience(seconds + OVERHEAD_S) - OVERHEAD_S, Math.min(seconds, 1));
}

/** Waits for the result of a probe that an earlier call armed with `wait: false`. */
export function collect<Result>(operation: string, id: string, { timeout_s = WAIT_S }: WaitingInput, call: Call) {
  return call.background.collect<Result>(operation, id, secondsToWait(timeout_s, call), call);
}

/** Arms the probe. Then it waits for its result, or with `wait: false` gives the id by which that is collected. */
export async function runProbe<Result>(
  operation: string,
  input: WaitingInput & TargetInput,
  call: Call,
  create: (options: Omit<WaitingOptions, "requests">) => Probe<Result>,
): Promise<Result | { probe_id: string }> {
  const waits = input.wait !== false;
  const seconds = waits ? secondsToWait(input.timeout_s ?? WAIT_S, call) : (input.timeout_s ?? BACKGROUND_WAIT_S);
  const target = targetOf(input, call).key;
  const notes: string[] = [];
  call.carry({ take: () => notes.splice(0) });
  call.progress(`Arming ${input.container}`);
  const probe = create({
    ...workersOptionsOf(input, call),
    withChildren: input.configure_subprocess,
    port: input.request_port,
    masked: call.isMasked,
    seconds,
    masking: call.masking,
    keep: (request, isWhole, status) => call.kept.requests.add({ request, isWhole, status, target }),
    note: (text) => notes.includes(text) || notes.push(text),
    progress: call.progress,
  });
  if (!waits) return { probe_id: await call.background.arm(operation, probe, seconds, notes, call) };
  await probe.start(call.signal);
  return probe.finish(call.signal);
}
