import { breakpointPlan } from "../breakpoint-plan.js";
import type { TargetInput } from "../fields/target.js";
import type { Call } from "../pipeline/operation.js";

export interface Planned {
  /** The plan's first target. */
  place?: { file: string; line: number };
  /** The failing request, such as `GET /orders/7`. */
  endpoint?: string;
}

/** Plans a target for an operation that goes on to act on the plan, and notes what it found. */
export async function planFor(input: TargetInput, call: Call): Promise<Planned> {
  const { container, namespace, context, pod_container, source, python_bin, path_mappings } = input;
  const settings = { ...call.settings, mappings: path_mappings ?? call.settings.mappings };
  const given = breakpointPlan.input.parse({ container, namespace, context, pod_container, source, python_bin });
  call.progress(`Planning ${container}`);
  const { targets, inferred_endpoint } = await breakpointPlan.run(given, { ...call, settings });
  const [first] = targets;
  if (first) call.note(`Plan: ${first.rationale}`);
  return {
    place: first?.file && first.line ? { file: first.file, line: first.line } : undefined,
    endpoint: inferred_endpoint ?? undefined,
  };
}
