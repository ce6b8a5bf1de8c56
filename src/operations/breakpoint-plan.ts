import { createReadStream } from "node:fs";
import { addAbortSignal } from "node:stream";
import * as z from "zod";
import { hasCode, messageOf, PodbreakError } from "../errors.js";
import { withInspection } from "../inspect/inspection.js";
import { mergedLogs } from "../inspect/logs.js";
import { mapConfigured, mapInspected } from "../inspect/mapping.js";
import { SourceMap } from "../inspect/source/source-map.js";
import type { LogSummary } from "../plan/log/log-reader.js";
import { PlanFailure, PlanTarget } from "../plan/plan.js";
import type { PlanInputs } from "../plan/planner.js";
import type { Instance, LogOptions } from "../runtime/runtime.js";
import { checkoutOf, instancesOf, Mapping, pythonBinOf, targetFields } from "./fields/target.js";
import { type Call, operation } from "./pipeline/operation.js";

const DEFAULT_TAIL = 250;
const LONG_TAIL = 20_000;
const MAX_TAIL = 10_000_000;

const Output = z.object({
  container: z.string(),
  inferred_endpoint: z.string().nullable(),
  inferred_modules: z.array(z.string()),
  targets: z.array(PlanTarget),
  failures: z.array(PlanFailure),
  path_mappings: z.array(Mapping),
});
export type PlanResult = z.infer<typeof Output>;

/** These bring a Python parser and every log format with them, which no other operation should have to load. */
const planner = () => import("../plan/planner.js");
const logReader = () => import("../plan/log/log-reader.js");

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
    python_bin: z.string().optional(),
    path_mappings: z.array(Mapping).optional(),
  }),
  output: Output,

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

/** Not an MCP tool, and never to become one: it reads any file that the caller names. */
export const planFromLog = operation({
  name: "plan_from_log",
  description: "Plans from a saved log, or from standard input for `-`.",
  effect: "read",
  input: z.strictObject({ file: z.string().min(1) }),
  output: Output,

  async run({ file }, call) {
    const checkout = checkoutOf({}, call);
    const { readLog } = await logReader();
    const log = await readLog(bytesOf(file, call.signal));
    const source = await SourceMap.derive({
      ...checkout,
      hints: { importPath: [], workingDirs: [], runningFiles: [], mounts: [] },
    });
    return planned(file, { log, source }, call);
  },
});

async function planned(container: string, inputs: PlanInputs, call: Call): Promise<PlanResult> {
  const { notes, ...plan } = await (await planner()).makePlan(inputs);
  for (const note of notes) call.note(note);
  return { container, ...plan };
}

/** Health checks soon push a failure out of a short tail, and a restart starts a pod's log afresh. */
async function readEnough(instances: readonly Instance[], tail: number | undefined, call: Call): Promise<LogSummary> {
  const report = ({ name }: Instance, error: unknown) =>
    call.note(`The log of ${name} is left out: ${messageOf(error)}`);
  let log = await read(instances, { tail: tail ?? DEFAULT_TAIL }, report, call.signal);
  if (tail === undefined && log.lines >= DEFAULT_TAIL && !log.failures[0]?.requests.length) {
    log = await read(instances, { tail: LONG_TAIL }, () => {}, call.signal);
  }
  const pods = instances.filter(({ runtime }) => runtime === "kubernetes");
  if (log.failures.length > 0 || pods.length === 0) return log;
  // A container that has not restarted has no previous log, and the cluster answers with an error.
  const previous = await read(pods, { tail: tail ?? LONG_TAIL, previous: true }, () => {}, call.signal).catch(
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

async function* bytesOf(file: string, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  try {
    yield* addAbortSignal(signal, file === "-" ? process.stdin : createReadStream(file));
  } catch (cause) {
    signal.throwIfAborted();
    throw new PodbreakError("INVALID_ARGUMENT", `The log ${file} cannot be read: ${messageOf(cause)}`, {
      hint: "Pass a file of log text, or - for standard input.",
      cause,
    });
  }
}
