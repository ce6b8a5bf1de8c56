import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { parseLocation } from "../inspect/source/location.js";
import { RunResult, resultOf, runFields, startRun } from "../toolkit/fields/run.js";
import { sessionFields, sessionOf } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";
import { LaunchedProgram } from "../workers/launch/launched-program.js";

export const restart = operation({
  name: "restart",
  description: "Kills the launched program and runs it again, with its breakpoints and any given here.",
  effect: "execute",
  input: z.strictObject({ ...sessionFields, ...runFields }),
  output: RunResult,

  async run(input, call) {
    const entry = sessionOf(input, call);
    const { source, options } = entry.session;
    if (!(source instanceof LaunchedProgram)) {
      throw new PodbreakError(
        "INVALID_ARGUMENT",
        `${options.target} was attached to, and podbreak never restarts that.`,
        {
          hint: `Restart it with its own tools: the session follows. To run a program, use ${mention.operation("launch")}.`,
        },
      );
    }
    const run = await startRun(source, entry, input.breakpoints.map(parseLocation), call);
    return resultOf(run, entry, input.wait_s, call);
  },
});
