import * as z from "zod";
import { messageOf } from "../errors.js";
import { mergedLogs } from "../inspect/logs.js";
import type { Instance } from "../runtime/runtime.js";
import { lastLines } from "../runtime/tail.js";
import { instancesOf, targetFields } from "./fields/target.js";
import { type Call, operation } from "./pipeline/operation.js";

const MAX_TAIL = 100_000;

const Selection = z.strictObject({
  ...targetFields,
  since_s: z.number().positive().max(1e9).optional(),
  previous: z.boolean().optional().describe("The run before the last restart"),
});
const Streamed = Selection.extend({ tail: z.int().nonnegative().optional(), follow: z.boolean().optional() });

export const logs = operation({
  name: "logs",
  description: "Reads the last lines that a target's replicas have logged, in order. Changes nothing.",
  effect: "read",
  input: Selection.extend({ tail: z.int().nonnegative().max(MAX_TAIL).default(250) }),
  output: z.object({ container: z.string(), tail: z.int(), logs: z.string() }),

  async run(input, call) {
    const lines = await lastLines(input.tail, linesOf(input, call));
    return { container: input.container, tail: input.tail, logs: lines.join("\n") };
  },
});

export const streamLogs = operation({
  name: "stream_logs",
  description: "Emits a target's log line by line. `tail` counts for each replica.",
  effect: "read",
  input: Streamed,
  output: z.object({}),

  async run(input, call) {
    for await (const line of linesOf(input, call)) call.emit(line);
    return {};
  },
});

/** With several replicas, each line starts with its replica's name. */
async function* linesOf(input: z.infer<typeof Streamed>, call: Call): AsyncGenerator<string> {
  const instances = await instancesOf(input, call);
  const { tail, follow, previous, since_s } = input;
  const since = since_s === undefined ? undefined : new Date(Date.now() - since_s * 1000);
  const width = Math.max(...instances.map(({ name }) => name.length));
  const report = ({ name }: Instance, error: unknown) =>
    call.note(`The log of ${name} is left out: ${messageOf(error)}`);
  for await (const { instance, text } of mergedLogs(
    instances,
    { tail, follow, previous, since },
    report,
    call.signal,
  )) {
    yield instances.length > 1 ? `${instance.padEnd(width)} | ${text}` : text;
  }
}
