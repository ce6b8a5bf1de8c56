import * as z from "zod";
import { OutputEntry } from "../debugger/output.js";
import { sessionFields, sessionOf } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";

export const PAGE_ENTRIES = 100;

export const output = operation({
  name: "output",
  description: "Reads what the program and logpoints have written since a cursor.",
  effect: "read",
  input: z.strictObject({ ...sessionFields, since: z.int().nonnegative().default(0).describe("The last next_since") }),
  output: z.object({ entries: z.array(OutputEntry), next_since: z.int(), more: z.boolean() }),
  afterCut: ({ entries }, whole) =>
    entries.length < whole.entries.length ? { next_since: entries.at(-1)?.seq, more: true } : {},

  async run({ since, ...address }, call) {
    const { output: buffer } = sessionOf(address, call).session;
    const entries = buffer.since(since).slice(0, PAGE_ENTRIES);
    const dropped = (entries[0]?.seq ?? since + 1) - since - 1;
    if (dropped > 0) call.note(`${dropped} earlier entries are no longer kept.`);
    const next_since = entries.at(-1)?.seq ?? Math.min(since, buffer.last);
    return { entries, next_since, more: next_since < buffer.last };
  },
});
