import * as z from "zod";
import { execute, WorkerAnswer } from "../probes/exec.js";
import { injectionFields, PID_OPTION, targetFields, workersOptionsOf } from "../toolkit/fields/target.js";
import { operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";

export const exec = operation({
  name: "exec",
  description:
    "Runs Python once in every worker, with no stop, for settings, pools and caches. Gives the last expression and " +
    "what was printed. `await` runs on the worker's loop.",
  effect: "execute",
  input: z.strictObject({
    ...targetFields,
    ...injectionFields,
    code: string("code").min(1).max(100_000),
    timeout_s: z.number().positive().max(55).default(10),
  }),
  output: z.object({ results: z.array(WorkerAnswer) }),
  command: {
    usage: "exec [target] [code]",
    summary: "Run Python in every worker, with no stop",
    examples: [
      "exec compose/api 'from django.conf import settings; settings.DEBUG'",
      "exec deploy/api 'shop.db.engine.pool.status()'",
      "exec compose/api - < check.py",
    ],
    options: { pid: PID_OPTION },
  },

  async run(input, call) {
    const { code, timeout_s: seconds } = input;
    const { masking, note } = call;
    const running = { code, seconds, masked: call.isMasked, masking, note };
    call.progress(`Running it in ${input.container}`);
    return { results: await execute({ ...workersOptionsOf(input, call), ...running }, call.signal) };
  },
});
