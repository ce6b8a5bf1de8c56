import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { excerpt } from "../syntax/excerpt.js";
import { sessionFields, sessionOf } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";

export const source = operation({
  name: "source",
  description: "Shows numbered lines of the code that the process runs, or of the checkout. Changes nothing.",
  effect: "read",
  input: z.strictObject({
    ...sessionFields,
    file: string("place"),
    line: z.int().positive().default(1),
    context_lines: z.int().nonnegative().max(500).default(20),
    checkout: z.boolean().optional(),
  }),
  output: z.object({ file: z.string(), line: z.int(), source: z.string() }),

  async run({ file, line, context_lines: around, checkout, ...address }, call) {
    const { session } = sessionOf(address, call);
    const debuggee = session.stops.held[0]?.debuggee ?? session.debuggees[0];
    if (!debuggee)
      throw new PodbreakError("TARGET_NOT_RUNNING", "The session has no worker at the moment.", { hint: "Try again." });
    const relay = debuggee.inspection?.relay;
    if (checkout || !relay)
      return { file, line, source: excerpt((await debuggee.sources.text(file)) ?? "", line, around) };
    const remote = await debuggee.sources.toRemote(file, line);
    if (remote.drifted) call.note(`The checkout's ${file} differs from this.`);
    const text = new TextDecoder().decode(await relay.read(remote.file));
    return { file: remote.file, line: remote.line, source: excerpt(text, remote.line, around) };
  },
});
