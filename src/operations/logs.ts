import * as z from "zod";
import { lastLines } from "../runtime/tail.js";
import { LogSelection, linesOf } from "../toolkit/fields/logs.js";
import { operation } from "../toolkit/operation.js";

const MAX_TAIL = 100_000;

export const logs = operation({
  name: "logs",
  description: "Reads the last lines that a target's replicas have logged, in order. Changes nothing.",
  effect: "read",
  amount: "tail",
  input: LogSelection.extend({ tail: z.int().nonnegative().max(MAX_TAIL).default(250) }),
  output: z.object({ container: z.string(), tail: z.int(), logs: z.string() }),

  async run(input, call) {
    const lines = await lastLines(input.tail, linesOf(input, call));
    return { container: input.container, tail: input.tail, logs: lines.join("\n") };
  },
});
