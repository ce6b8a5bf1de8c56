import * as z from "zod";
import { outcomeFields, outcomeOf } from "./fields/outcome.js";
import { addressFields, sessionFields, sessionOf, threadField } from "./fields/session.js";
import { operation } from "./pipeline/operation.js";

const WAIT_S = 10;

/** `command` is the name of the same move in the Debug Adapter Protocol. */
function move(name: string, command: string, how: "pause" | "over" | "in" | "out", description: string) {
  return operation({
    name,
    description,
    effect: "debug",
    input: z.strictObject({ ...sessionFields, ...threadField }),
    output: z.object({
      ...addressFields,
      command: z.string(),
      ...outcomeFields,
      stopped_thread_id: z.int().nullable(),
      stopped_frame_id: z.int().nullable(),
      stopped_reason: z.string().nullable(),
    }),

    async run(input, call) {
      const { session, host, port } = sessionOf(input, call);
      const seconds = call.patience(WAIT_S);
      const stop = await (how === "pause"
        ? session.pause(input.thread_id, seconds, call.signal)
        : session.step(input.thread_id, how, seconds, call.signal));
      return {
        host,
        port,
        command,
        stopped_thread_id: stop?.thread_id ?? null,
        stopped_frame_id: stop?.frames[0]?.id ?? null,
        stopped_reason: stop?.reason ?? null,
        ...outcomeOf(session, stop),
      };
    },
  });
}

export const pause = move(
  "pause",
  "pause",
  "pause",
  "Stops one thread: by default one in the application's code, else a main thread.",
);
export const stepOver = move(
  "step_over",
  "next",
  "over",
  "Runs a stopped thread to its next line, and returns that stop.",
);
export const stepIn = move(
  "step_in",
  "stepIn",
  "in",
  "Runs a stopped thread into the next application call, and returns that stop.",
);
export const stepOut = move(
  "step_out",
  "stepOut",
  "out",
  "Runs a stopped thread until its function returns, and returns that stop.",
);
