import { instantIn } from "../times.js";
import { clueOf, directionOfText, isFrame, timesDescend } from "./direction.js";
import type { Entry, Stage, StageOutput } from "./entry.js";

/** How much of the log's start decides its order. */
const SAMPLE = { entries: 3000, chars: 2 << 20 };
/** How much is held to be reversed or sorted. */
const HELD = { entries: 200_000, chars: 16 << 20 };

/**
 * `lines`: every line is in reverse. `records`: the newest record comes first, but a traceback reads downwards.
 * `moments`: the same, where each line of a traceback has the record's time.
 */
type Reversal = "none" | "lines" | "records" | "moments";

/** Puts a log that a viewer lists newest first in the order of writing, and an export's entries in order of time. */
export class OldestFirst implements Stage {
  private held: Entry[] = [];
  private chars = 0;
  private reversal: Reversal | undefined;
  private passesThrough = false;
  private leftOut = 0;

  constructor(private readonly output: StageOutput) {}

  push(entry: Entry): void {
    if (this.passesThrough) this.output.push(entry);
    else if (this.reversal !== "none" && this.holds(HELD)) this.leftOut++;
    else this.hold(entry);
  }

  end(): void {
    this.reversal ??= reversalOf(this.held);
    if (this.reversal !== "none")
      this.output.note("The log lists its newest lines first, so it was read from the bottom.");
    if (this.leftOut > 0) this.output.note(`Its oldest ${this.leftOut} lines were left out.`);
    this.release();
  }

  private hold(entry: Entry): void {
    this.held.push(entry);
    this.chars += entry.text.length;
    if (this.reversal === undefined && this.holds(SAMPLE)) {
      this.reversal = reversalOf(this.held);
      this.passesThrough = this.reversal === "none" && entry.time === undefined;
    }
    if (this.passesThrough || (this.reversal === "none" && this.holds(HELD))) this.release();
  }

  private holds({ entries, chars }: typeof HELD): boolean {
    return this.held.length >= entries || this.chars >= chars;
  }

  private release(): void {
    const { held, reversal = "none" } = this;
    [this.held, this.chars] = [[], 0];
    for (const entry of sortedByTime(unreversed(held, reversal))) this.output.push(entry);
  }
}

function reversalOf(entries: readonly Entry[]): Reversal {
  const clues = entries.map(clueOf);
  const direction = directionOfText(clues);
  if (direction < 0) return "lines";
  if (!timesDescend(clues)) return "none";
  return direction > 0 && clues.some((clue) => isFrame(clue) && clue.instant) ? "moments" : "records";
}

function unreversed(entries: Entry[], reversal: Reversal): Entry[] {
  if (reversal === "none") return entries;
  if (reversal === "lines") return entries.reverse();
  const groups: Entry[][] = [];
  let last: number | undefined;
  for (const entry of entries) {
    const time = clueOf(entry).instant?.milliseconds;
    if (groups.length === 0 || (time !== undefined && (reversal === "records" || time !== last))) groups.push([]);
    groups.at(-1)?.push(entry);
    last = time ?? last;
  }
  return groups.reverse().flat();
}

/** An export may list one stream after another. Entries of the same time keep their order. */
function sortedByTime(entries: Entry[]): Entry[] {
  if (entries.every(({ time }) => time === undefined)) return entries;
  let last = instantIn(entries.find(({ time }) => time)?.time ?? "");
  const scale = last?.scale;
  const timed = entries.map((entry) => {
    last = instantIn(entry.time ?? "") ?? last;
    return { entry, instant: last };
  });
  if (timed.some(({ instant }) => instant?.scale !== scale)) return entries;
  return timed
    .sort((a, b) => (a.instant?.milliseconds ?? 0) - (b.instant?.milliseconds ?? 0))
    .map(({ entry }) => entry);
}
