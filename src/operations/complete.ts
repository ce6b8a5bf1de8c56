import * as z from "zod";
import { sessionFields, sessionOf } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";

export const complete = operation({
  name: "complete",
  description: "Completes a text such as `items[0].` in a stopped frame. Runs no code.",
  effect: "read",
  input: z.strictObject({ ...sessionFields, text: string("text").max(100_000), frame_id: z.int().optional() }),
  output: z.object({ names: z.array(z.string()) }),

  async run({ text, frame_id: frame, ...address }, call) {
    const stop = sessionOf(address, call).session.stopOf({ frame });
    return { names: await stop.complete(frame ?? stop.focusFrame, text, call.signal) };
  },
});
