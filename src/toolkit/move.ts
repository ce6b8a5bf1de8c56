import * as z from "zod";
import type { Step } from "../debugger/held-thread.js";
import { outcomeFields, outcomeOf } from "./fields/outcome.js";
import { addressFields, sessionFields, sessionOf, threadField } from "./fields/session.js";
import { operation } from "./operation.js";

const WAIT_S = 10;

/** Defines an operation that steps or pauses a thread. `command` is the name of the same move in the Debug Adapter Protocol. */
export function move(name: string, command: string, how: Step | "pause", description: string) {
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
