import * as z from "zod";
import { messageOf } from "../../errors.js";
import { mergedLogs } from "../../inspect/logs.js";
import type { Instance } from "../../runtime/instance.js";
import type { Call } from "../operation.js";
import { instancesOf, targetFields } from "./target.js";

/** Which part of a target's log to read. */
export const LogSelection = z.strictObject({
  ...targetFields,
  since_s: z.number().positive().max(1e9).optional().describe("Seconds ago"),
  previous: z.boolean().optional().describe("The run before the last restart"),
});

/** With several replicas, each line starts with its replica's name. */
export async function* linesOf(
  input: z.infer<typeof LogSelection> & { tail?: number; follow?: boolean },
  call: Call,
): AsyncGenerator<string> {
  const instances = await instancesOf(input, call);
  const { tail, follow, previous, since_s } = input;
  const since = since_s === undefined ? undefined : new Date(Date.now() - since_s * 1000);
  const width = Math.max(...instances.map(({ name }) => name.length));
  const report = ({ name }: Instance, error: unknown) =>
    call.note(`The log of ${name} is left out: ${messageOf(error)}`);
  for await (const { instance, text } of mergedLogs(
    instances,
    { tail, follow, previous, since, onTrouble: call.progress },
    report,
    call.signal,
  )) {
    yield instances.length > 1 ? `${instance.padEnd(width)} | ${text}` : text;
  }
}
