import * as z from "zod";
import type { Step } from "../debugger/held-thread.js";
import { outcomeFields, outcomeOf } from "./fields/outcome.js";
import { addressFields, sessionFields, sessionOf, threadField } from "./fields/session.js";
import { operation } from "./operation.js";

const WAIT_S = 10;

export const librariesField = {
  just_my_code: z.boolean().optional().describe("False allows library frames"),
};
export const untilField = {
  until_line: z.int().positive().optional().describe("Pass the lines before this one, as out of a loop"),
};
/** What any move may be given. */
const Given = z.object({ ...sessionFields, ...threadField, ...librariesField, ...untilField });

/** Defines an operation that steps or pauses a thread. `command` is the name of the same move in the Debug Adapter Protocol. */
export function move<Fields extends Partial<typeof Given.shape> & z.ZodRawShape>(
  name: string,
  command: string,
  how: Step | "pause",
  description: string,
  fields: Fields,
) {
  return operation({
    name,
    description,
    effect: "debug",
    input: z.strictObject({ ...sessionFields, ...threadField, ...fields }),
    output: z.object({
      ...addressFields,
      command: z.string(),
      ...outcomeFields,
      stopped_thread_id: z.int().nullable(),
      stopped_frame_id: z.int().nullable(),
      stopped_reason: z.string().nullable(),
    }),

    async run(given, call) {
      const input = Given.parse(given);
      const { session, host, port } = sessionOf(input, call);
      const seconds = call.patience(WAIT_S);
      const intoLibraries = input.just_my_code === undefined ? undefined : !input.just_my_code;
      const stop = await (how === "pause"
        ? session.pause(input.thread_id, seconds, call.signal)
        : session.step(input.thread_id, how, seconds, call.signal, { intoLibraries, until: input.until_line }));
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
