import { PodbreakError } from "../../errors.js";
import { breakpointPlan } from "../../operations/breakpoint-plan.js";
import { planFromLog } from "../../operations/plan-from-log.js";
import { defineCommand } from "../command.js";
import { planText } from "../text/plan.js";

export const command = defineCommand({
  operation: breakpointPlan,
  own: { file: ["--logs <file>", "plan from a saved log, or - for standard input"] },

  async run(shell, { input, own: { file }, words: [target] }) {
    const { selector, output } = shell.flags;
    const wide = output === "wide";
    if (file === undefined) {
      const result = await shell.call(breakpointPlan, { ...input, container: shell.target(target) });
      return shell.show<typeof breakpointPlan>(result, (plan) => planText(plan, wide));
    }
    if (target !== undefined || selector || input.tail !== undefined) {
      throw new PodbreakError("INVALID_ARGUMENT", "--logs takes no target and no --tail.", {
        hint: "Plan a target, or a whole saved log.",
      });
    }
    await shell.show<typeof planFromLog>(await shell.call(planFromLog, { file, only: input.only }), (plan) =>
      planText(plan, wide),
    );
  },
});
