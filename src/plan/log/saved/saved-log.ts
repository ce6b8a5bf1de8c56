import { SavedLogDecoder } from "./decoder.js";
import type { Entry, Stage, StageOutput } from "./entry.js";
import { JsonDocuments } from "./json-documents.js";
import { OldestFirst } from "./oldest-first.js";
import { Paste } from "./paste.js";
import { Tables } from "./tables/tables.js";
import { TrailingColumns } from "./trailing-columns.js";
import { TrailingCommas } from "./trailing-commas.js";

/** In the order in which they see the log. */
const STAGES: readonly (new (output: StageOutput) => Stage)[] = [
  Paste,
  Tables,
  TrailingCommas,
  TrailingColumns,
  JsonDocuments,
  OldestFirst,
];

/** Once so many lines in a row have passed every stage at once and unchanged, the rest of the log skips the stages. */
const PLAIN_AFTER = 2000;

/** Undoes what viewers and exports did to a log, and gives its lines, the oldest first. Returns notes for the user. */
export async function readSavedLog(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  onLine: (text: string, origin?: string, time?: string) => void,
): Promise<string[]> {
  const notes = new Set<string>();
  let [latest, untouched] = ["", 0];
  let push = ({ text, origin, time, note }: Entry): void => {
    untouched = text === latest && (origin ?? time ?? note) === undefined ? untouched + 1 : 0;
    if (note !== undefined) notes.add(note);
    if (!text.includes("\n") && !text.includes("\r")) onLine(text, origin, time);
    else for (const line of text.replace(/\r?\n$/, "").split(/\r*\n|\r/)) onLine(line, origin, time);
  };
  const stages: Stage[] = [];
  for (const Kind of STAGES.toReversed()) {
    const stage = new Kind({ push, note: (text) => notes.add(text) });
    stages.unshift(stage);
    push = (entry) => stage.push(entry);
  }
  const decoder = new SavedLogDecoder((text) => {
    latest = text;
    if (untouched < PLAIN_AFTER) push({ text });
    else onLine(text);
  });
  for await (const chunk of chunks) decoder.write(chunk);
  decoder.end();
  for (const stage of stages) await stage.end();
  return [...notes];
}
