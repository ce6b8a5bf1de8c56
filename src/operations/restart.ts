import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { Launched } from "../launch/launched.js";
import { parseLocation } from "../session/location.js";
import { RunResult, resultOf, runFields } from "./fields/run.js";
import { sessionFields, sessionOf } from "./fields/session.js";
import { operation } from "./pipeline/operation.js";

export const restart = operation({
  name: "restart",
  description: "Kills the launched program and runs it again, with its breakpoints and any given here.",
  effect: "execute",
  input: z.strictObject({ ...sessionFields, ...runFields }),
  output: RunResult,

  async run(input, call) {
    const named = sessionOf(input, call);
    const { crew, options } = named.session;
    if (!(crew instanceof Launched)) {
      throw new PodbreakError(
        "INVALID_ARGUMENT",
        `${options.target} was attached to, and podbreak never restarts that.`,
        {
          hint: "Restart it with its own tools: the session follows. To run a program, call debugpy_launch.",
        },
      );
    }
    const run = await crew.start(input.breakpoints.map(parseLocation), call.signal);
    return resultOf(run, named, input.wait_s, call);
  },
});
