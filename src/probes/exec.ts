import * as z from "zod";
import { hasCode, messageOf } from "../errors.js";
import { withDeadline } from "../waiting.js";
import { byInstanceAndPid, type Debuggee, environmentsOf } from "../workers/debuggee.js";
import { TargetWorkers, type TargetWorkersOptions } from "../workers/target-workers.js";
import type { Mask } from "./requests/captured.js";
import type { SecretSources } from "./waiting-probe.js";

/** How long after its limit an agent may take to interrupt the code. */
const INTERRUPTING_S = 1.5;
const BLOCKED = "It did not finish in time, and is inside a blocking call. It is interrupted once that returns.";

export const WorkerAnswer = z.object({
  instance: z.string(),
  pid: z.int(),
  /** The text of the last expression. Null after a statement or an error. */
  result: z.string().nullable(),
  output: z.string(),
  error: z.string().optional(),
});
export type WorkerAnswer = z.infer<typeof WorkerAnswer>;

export interface ExecOptions extends TargetWorkersOptions {
  code: string;
  seconds: number;
  masked: boolean;
  masking(sources: SecretSources): Mask;
  note(text: string): void;
}

/** Runs the code once in every worker, in all at the same time. */
export async function execute(options: ExecOptions, signal: AbortSignal): Promise<WorkerAnswer[]> {
  const workers = new TargetWorkers({ ...options, needs: "exec" });
  await workers.attachOnce({ onAttach: async () => {}, note: options.note }, signal);
  try {
    const mask = options.masking({ environments: environmentsOf(workers.debuggees) });
    const answers = await Promise.all(workers.debuggees.map((each) => answerOf(each, options, mask, signal)));
    const missed = workers.failures.flatMap(({ instance, pid, error }) =>
      pid === undefined ? [] : [{ instance, pid, result: null, output: "", error: `It was not run. ${error.message}` }],
    );
    return [...answers, ...missed].sort(byInstanceAndPid);
  } finally {
    await workers.close();
  }
}

async function answerOf(
  { backend, instance, pid }: Debuggee,
  { code, seconds, masked }: ExecOptions,
  mask: Mask,
  signal: AbortSignal,
): Promise<WorkerAnswer> {
  try {
    const { result, error, output } = await withDeadline(
      seconds + INTERRUPTING_S,
      () => new Error(BLOCKED),
      signal,
      (due) => backend.call("exec", { code, timeout: seconds, masked }, due),
    );
    // The expression is passed too, so that the result of `settings.SECRET_KEY` is masked by that name.
    const shown = mask({
      expression: lastLine(code),
      result: result?.value ?? null,
      redacted: result?.redacted,
      output,
    });
    return { instance, pid, result: shown.result, output: shown.output, ...(error !== null && { error: mask(error) }) };
  } catch (error) {
    signal.throwIfAborted();
    const isGone = hasCode(error, "TARGET_NOT_RUNNING");
    return {
      instance,
      pid,
      result: null,
      output: "",
      error: isGone ? "The worker ended meanwhile." : messageOf(error),
    };
  }
}

function lastLine(code: string): string {
  return code.trimEnd().split("\n").at(-1) ?? "";
}
