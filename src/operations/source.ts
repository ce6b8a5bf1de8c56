import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { type Inspection, withInspection } from "../inspect/inspection.js";
import { mapInspected } from "../inspect/mapping.js";
import { decodeSource } from "../inspect/source/content.js";
import type { SourceMap } from "../inspect/source/source-map.js";
import { excerpt } from "../syntax/excerpt.js";
import { sessionFields, sessionOf } from "../toolkit/fields/session.js";
import { checkoutOf, oneInstanceOf, pythonBinOf, pythonField, targetFields } from "../toolkit/fields/target.js";
import { type Call, operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";

const Input = z.strictObject({
  ...sessionFields,
  ...targetFields,
  container: targetFields.container.optional().describe("Read this target, with no session"),
  ...pythonField,
  file: string("place").describe("In the checkout or container"),
  line: z.int().positive().default(1),
  context_lines: z.int().nonnegative().max(500).default(20),
  checkout: z.boolean().optional().describe("Show the local file"),
});
type Input = z.infer<typeof Input>;

export const source = operation({
  name: "source",
  description: "Shows numbered lines of the code that a session or a target runs, or of the checkout.",
  effect: "read",
  amount: "context_lines",
  input: Input,
  output: z.object({ file: z.string(), line: z.int(), source: z.string() }),

  async run(input, call) {
    const { container } = input;
    if (container === undefined) return fromSession(input, call);
    const checkout = checkoutOf(input, call);
    const instance = await oneInstanceOf({ ...input, container }, call);
    return withInspection(instance, pythonBinOf(input, call), call.signal, async (inspection) =>
      read(input, await mapInspected(inspection, checkout), inspection, call),
    );
  },
});

function fromSession(input: Input, call: Call) {
  if (call.sessions.all.length === 0) {
    throw new PodbreakError("NO_SESSION", "No session is open, and no target was named.", {
      hint: `Pass ${mention.argument("container")} to read a target's code without a session.`,
    });
  }
  const { session } = sessionOf({ host: input.host, port: input.port }, call);
  const debuggee = session.stops.held[0]?.debuggee ?? session.debuggees[0];
  if (debuggee) return read(input, debuggee.sources, debuggee.inspection, call);
  throw new PodbreakError("TARGET_NOT_RUNNING", "The session has no worker at the moment.", { hint: "Try again." });
}

async function read(input: Input, sources: SourceMap, inspection: Inspection | undefined, call: Call) {
  const { file, line, context_lines: around, checkout } = input;
  if (checkout || !inspection) return { file, line, source: excerpt((await sources.text(file)) ?? "", line, around) };
  const remote = await sources.toRemote(file, line);
  if (remote.drifted) call.note(`The checkout's ${file} differs from this.`);
  const bytes = await inspection.relay.read(remote.file);
  if (!bytes) {
    throw new PodbreakError("SOURCE_NOT_MAPPED", `The container has only the compiled code of ${remote.file}.`, {
      hint: `Pass ${mention.argument("checkout")} to read the checkout's file.`,
    });
  }
  const text = decodeSource(bytes);
  return { file: remote.file, line: remote.line, source: excerpt(text, remote.line, around) };
}
