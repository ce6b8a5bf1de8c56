import { PodbreakError } from "../../errors.js";
import { breakpointPlan, planFromLog } from "../../operations/breakpoint-plan.js";
import type { Runner } from "../flags.js";
import { planText } from "../text/plan.js";

export const run: Runner = async (shell, [target]) => {
  const { logs: file, tail, selector, output } = shell.flags;
  const wide = output === "wide";
  if (file === undefined) {
    const result = await shell.call(breakpointPlan, { container: shell.target(target), tail });
    return shell.show<typeof breakpointPlan>(result, (plan) => planText(plan, wide));
  }
  if (target !== undefined || selector !== undefined || tail !== undefined) {
    throw new PodbreakError("INVALID_ARGUMENT", "--logs takes no target and no --tail.", {
      hint: "Plan a target, or a whole saved log.",
    });
  }
  await shell.show<typeof planFromLog>(await shell.call(planFromLog, { file }), (plan) => planText(plan, wide));
};
