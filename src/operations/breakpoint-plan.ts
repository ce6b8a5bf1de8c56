import * as z from "zod";
import { agentBundle } from "../agent/bundle.js";
import { hasCode, messageOf } from "../errors.js";
import type { Inspections } from "../inspect/inspections.js";
import { mapConfigured, mapInspected } from "../inspect/mapping.js";
import { parseCondition } from "../probes/requests/choice.js";
import type { Instance } from "../runtime/instance.js";
import { endpointField, endpointFrom } from "../toolkit/fields/endpoint.js";
import { PlanResult, planned, planner } from "../toolkit/fields/plan.js";
import {
  checkoutOf,
  inspectionsFor,
  instancesOf,
  mappingsField,
  pythonField,
  type TargetInput,
  targetFields,
} from "../toolkit/fields/target.js";
import { type Call, operation } from "../toolkit/operation.js";
import { DEFAULT_TAIL, readEnough } from "../toolkit/plan-logs.js";

const MAX_TAIL = 10_000_000;

const Input = z.strictObject({
  ...targetFields,
  tail: z.int().nonnegative().max(MAX_TAIL).optional().meta({
    default: DEFAULT_TAIL,
    description: "Lines; if unset, more as needed",
  }),
  ...endpointField,
  ...pythonField,
  ...mappingsField,
});

export const breakpointPlan = operation({
  name: "breakpoint_plan",
  description:
    "Reads a target's logs and names the lines to break at, best first: the latest failure's root cause, its callers and " +
    "the route's handler. Injects nothing.",
  effect: "read",
  input: Input,
  output: PlanResult,
  command: {
    usage: "plan [target]",
    summary: "Name the failing line from the logs; injects nothing",
    examples: ["plan compose/api", "plan --logs crash.log", "plan compose/api --only 'GET /orders/*'"],
    options: {
      tail: ["--tail <lines>", "how many lines of each replica to read"],
      only: ["--only <match>", "plan for one endpoint, such as 'GET /orders/*', failing or not"],
    },
  },

  async run(input, call) {
    await using inspections = inspectionsFor(input, call);
    return await plan(input, call, inspections, false);
  },
});

/** With `entersAll` it also starts a relay in the other replicas, for a command that will attach to them. */
async function plan(input: z.infer<typeof Input>, call: Call, inspections: Inspections, entersAll: boolean) {
  const only = endpointFrom(input.only);
  const checkout = checkoutOf(input, call);
  const instances = await instancesOf(input, call);
  inspections.instances = instances;
  // With several replicas, a plan that nothing acts on enters only the one that the logs point to.
  if (entersAll || instances.length === 1) inspections.begin(instances, entersAll ? agentBundle : undefined);
  const [log, { filesInLog }] = await Promise.all([
    readEnough(instances, { tail: input.tail, isWanted: only?.matches }, call),
    planner(),
  ]);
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
      const inspection = await inspections.of(instance);
      for (const note of (await inspection.installation).notes) call.note(note);
      const source = await mapInspected(inspection, checkout, { runningFiles: filesInLog(log) });
      const commands = [...inspection.processes.filter(({ isPython }) => isPython).map(({ argv }) => argv), command];
      return await planned(container, { log, source, commands, buildContext, only }, call);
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
  return planned(
    container,
    { log, source, commands: [command], buildContext, only },
    call,
    instance.state !== "running",
  );
}

export interface PlanSummary {
  /** The plan's first target. */
  place?: { file: string; line: number };
  /** Whether the logs show an exception at that place. */
  raises: boolean;
  /** The failing request, such as `GET /orders/7`. */
  endpoint?: string;
}

/** Plans for the requests that an operation has chosen, which goes on to act on the plan, and notes what it found. */
export async function planFor(
  input: TargetInput & { only?: string[] },
  call: Call,
  inspections: Inspections,
): Promise<PlanSummary> {
  const { container, namespace, context, pod_container, source, python_bin, path_mappings } = input;
  const settings = { ...call.settings, mappings: path_mappings ?? call.settings.mappings };
  const only = input.only?.filter((each) => parseCondition(each).header === null); // logs hold no headers
  const given = Input.parse({ container, namespace, context, pod_container, source, python_bin, only });
  call.progress(`Planning ${container}`);
  await call.authorize(breakpointPlan, given);
  const { targets, inferred_endpoint } = await plan(given, { ...call, settings }, inspections, true);
  const [first] = targets;
  if (first) call.note(`Plan: ${first.rationale}`);
  return {
    place: first?.file && first.line ? { file: first.file, line: first.line } : undefined,
    raises: first?.breakpoint_kind === "exception",
    endpoint: inferred_endpoint ?? undefined,
  };
}
