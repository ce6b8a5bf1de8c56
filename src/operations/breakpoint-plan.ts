import * as z from "zod";
import { hasCode, messageOf } from "../errors.js";
import { withInspection } from "../inspect/inspection.js";
import { mergedLogs } from "../inspect/logs.js";
import { mapConfigured, mapInspected } from "../inspect/mapping.js";
import type { LogSummary } from "../plan/log/log-reader.js";
import type { Instance, LogOptions } from "../runtime/instance.js";
import { logReader, PlanResult, planned, planner } from "../toolkit/fields/plan.js";
import {
  checkoutOf,
  instancesOf,
  mappingsField,
  pythonBinOf,
  pythonField,
  type TargetInput,
  targetFields,
} from "../toolkit/fields/target.js";
import { type Call, operation } from "../toolkit/operation.js";

const DEFAULT_TAIL = 250;
const LONG_TAIL = 20_000;
const MAX_TAIL = 10_000_000;

export const breakpointPlan = operation({
  name: "breakpoint_plan",
  description:
    "Reads a target's logs and names the lines to break at, best first: the latest failure's root cause, its callers and " +
    "the route's handler. Pass a target's file and line to debugpy_set_breakpoint as they are. Injects nothing.",
  effect: "read",
  input: z.strictObject({
    ...targetFields,
    tail: z.int().nonnegative().max(MAX_TAIL).optional().meta({
      default: DEFAULT_TAIL,
      description: "Lines per replica. Left out, more are read if these explain nothing",
    }),
    ...pythonField,
    ...mappingsField,
  }),
  output: PlanResult,
  command: {
    usage: "plan [target]",
    summary: "Name the failing line from the logs; injects nothing",
    examples: ["plan compose/api", "plan --logs crash.log"],
    options: { tail: ["--tail <lines>", "how many lines of each replica to read"] },
  },

  async run(input, call) {
    const checkout = checkoutOf(input, call);
    const instances = await instancesOf(input, call);
    const [log, { filesInLog }] = await Promise.all([readEnough(instances, input.tail, call), planner()]);
    const { container } = input;
    // Replicas can differ during a rollout, so the one that failed is asked first.
    const rank = ({ state, name }: Instance) =>
      2 * Number(state === "running") + Number(name === log.failures[0]?.origin);
    const [instance] = instances.toSorted((a, b) => rank(b) - rank(a));
    if (instance === undefined) throw new Error("A target resolved to no instance.");
    const { command, buildContext } = instance.config;

    let obstacle = `is not running (${instance.status})`;
    try {
      if (instance.state === "running") {
        return await withInspection(instance, pythonBinOf(input, call), call.signal, async (inspection) => {
          for (const note of inspection.notes) call.note(note);
          const source = await mapInspected(inspection, checkout, { runningFiles: filesInLog(log) });
          const commands = [
            ...inspection.processes.filter(({ isPython }) => isPython).map(({ argv }) => argv),
            command,
          ];
          return planned(container, { log, source, commands, buildContext }, call);
        });
      }
    } catch (error) {
      if (
        call.signal.aborted ||
        !hasCode(
          error,
          "FORBIDDEN",
          "TARGET_NOT_RUNNING",
          "RUNTIME_UNREACHABLE",
          "NO_PYTHON",
          "UNSUPPORTED_PYTHON",
          "LIMIT_EXCEEDED",
        )
      )
        throw error;
      if (hasCode(error, "NO_PYTHON") && filesInLog(log).length === 0) throw error;
      obstacle = `could not be entered (${messageOf(error).replace(/\.$/, "")})`;
    }
    call.note(
      `${instance.name} ${obstacle}. The plan rests on its logs and configuration, and its paths are not proved.`,
    );
    // The planner weighs the log's files itself, by the source lines that the log quotes.
    const source = await mapConfigured(instance, checkout);
    return planned(container, { log, source, commands: [command], buildContext }, call);
  },
});

export interface PlanSummary {
  /** The plan's first target. */
  place?: { file: string; line: number };
  /** Whether the logs show an exception at that place. */
  raises: boolean;
  /** The failing request, such as `GET /orders/7`. */
  endpoint?: string;
}

/** Plans a target for an operation that goes on to act on the plan, and notes what it found. */
export async function planFor(input: TargetInput, call: Call): Promise<PlanSummary> {
  const { container, namespace, context, pod_container, source, python_bin, path_mappings } = input;
  const settings = { ...call.settings, mappings: path_mappings ?? call.settings.mappings };
  const given = breakpointPlan.input.parse({ container, namespace, context, pod_container, source, python_bin });
  call.progress(`Planning ${container}`);
  const { targets, inferred_endpoint } = await breakpointPlan.run(given, { ...call, settings });
  const [first] = targets;
  if (first) call.note(`Plan: ${first.rationale}`);
  return {
    place: first?.file && first.line ? { file: first.file, line: first.line } : undefined,
    raises: first?.breakpoint_kind === "exception",
    endpoint: inferred_endpoint ?? undefined,
  };
}

/** Health checks soon push a failure out of a short tail, and a restart starts a pod's log afresh. */
async function readEnough(instances: readonly Instance[], tail: number | undefined, call: Call): Promise<LogSummary> {
  const report = ({ name }: Instance, error: unknown) =>
    call.note(`The log of ${name} is left out: ${messageOf(error)}`);
  let log = await read(instances, { tail: tail ?? DEFAULT_TAIL }, report, call.signal);
  if (tail === undefined && log.lines >= DEFAULT_TAIL && !log.failures[0]?.requests.length) {
    log = await read(instances, { tail: LONG_TAIL }, () => {}, call.signal);
  }
  const restartable = instances.filter(({ restartsLog }) => restartsLog);
  if (log.failures.length > 0 || restartable.length === 0) return log;
  // A container that has not restarted has no previous log, and the cluster answers with an error.
  const previous = await read(restartable, { tail: tail ?? LONG_TAIL, previous: true }, () => {}, call.signal).catch(
    () => undefined,
  );
  call.signal.throwIfAborted();
  if (!previous?.failures.length) return log;
  call.note("The failure is from the run before the last restart.");
  return previous;
}

async function read(
  instances: readonly Instance[],
  options: LogOptions,
  report: (instance: Instance, error: unknown) => void,
  signal: AbortSignal,
): Promise<LogSummary> {
  const { LogReader } = await logReader();
  const reader = new LogReader();
  for await (const { text, instance, time } of mergedLogs(instances, options, report, signal))
    reader.push(text, instance, time);
  return reader.end();
}
