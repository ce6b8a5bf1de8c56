import * as z from "zod";
import { mention } from "../../hints.js";
import { PlanFailure, PlanTarget } from "../../plan/plan.js";
import type { PlanInputs } from "../../plan/planner.js";
import type { Call } from "../operation.js";
import { Mapping } from "./target.js";

export const PlanResult = z.object({
  container: z.string(),
  inferred_endpoint: z.string().nullable(),
  inferred_modules: z.array(z.string()),
  targets: z.array(PlanTarget),
  failures: z.array(PlanFailure),
  path_mappings: z.array(Mapping),
  log_lines: z.number().int().describe("How many were read; 0 if the log is empty."),
});
export type PlanResult = z.infer<typeof PlanResult>;

/** These bring a Python parser and every log format with them, which no other operation should have to load. */
export const planner = () => import("../../plan/planner.js");
export const logReader = () => import("../../plan/log/log-reader.js");

/** Makes the plan, and passes its notes on to the call. `isDown` says that the target is known not to be running. */
export async function planned(container: string, inputs: PlanInputs, call: Call, isDown = false): Promise<PlanResult> {
  const { notes, ...plan } = await (await planner()).makePlan(inputs);
  for (const note of notes) call.note(note);
  const [latest] = plan.failures;
  const hasLead = plan.targets.some(
    ({ breakpoint_kind, evidence }) => evidence.length > 0 && breakpoint_kind !== "startup",
  );
  if (isDown && latest)
    call.note(
      `${mention.operation("launch", "copy")} runs its command again in a copy, and stops if your code crashes.`,
    );
  if (!isDown && latest?.kind !== "boot" && !hasLead)
    call.note(`${mention.operation("snapshot", "status", "5xx")} catches the next failing request, with no log.`);
  return { container, ...plan, log_lines: inputs.log.isEmpty ? 0 : inputs.log.lines };
}
