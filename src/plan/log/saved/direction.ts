import { type Instant, instantIn } from "../times.js";
import { unwrapped } from "../wrappers/unwrapper.js";
import type { Entry } from "./entry.js";

const FRAME = /File "[^"]+", line \d/;
/** Pairs of lines that programs write in this order, and never in the other. */
const SEQUENCES: readonly [first: RegExp, second: RegExp][] = [
  [/(?<!C stack trace )\(most recent call (?:last|first)\):$/, FRAME],
  [/(?:^|\s)[~^]+$/, FRAME],
  [/╭─+ Traceback/, /│/],
  [/^ {4}[a-z]/, /^[\w.]+(?:Error|Exception)(?::|$)/],
  [/Started server process/, /Waiting for application startup/],
  [/\* Serving Flask app/, /\* Debug mode/],
];

/** The parts of an entry that tell in which order the log is listed. */
export interface OrderClue {
  text: string;
  origin: string;
  instant: Instant | undefined;
  /** The time that the service wrote, where a viewer has put another before it. */
  ownInstant: Instant | undefined;
}

export function clueOf({ text, origin = "", time }: Entry): OrderClue {
  const line = unwrapped({ text: text.trimEnd(), origin, time });
  return {
    text: line.text,
    origin: line.origin,
    instant: instantIn(line.time ?? line.text),
    ownInstant: line.time ? instantIn(line.text) : undefined,
  };
}

export function isFrame({ text }: OrderClue): boolean {
  return FRAME.test(text);
}

/** Positive if the lines of tracebacks and banners are in the order of writing, negative if reversed, else 0. */
export function directionOfText(clues: readonly OrderClue[]): number {
  const previous = new Map<string, string>();
  let votes = 0;
  for (const { text, origin } of clues) {
    if (text === "" || text.length > 1000 || text.includes("\n")) continue;
    const before = previous.get(origin) ?? "";
    previous.set(origin, text);
    for (const [first, second] of SEQUENCES) {
      if (first.test(before) && second.test(text)) votes++;
      else if (second.test(before) && first.test(text)) votes--;
    }
  }
  return votes;
}

/** Whether time mostly runs backwards. A viewer's own times decide, unless they are all the same. */
export function timesDescend(clues: readonly OrderClue[]): boolean {
  return descend(clues) ?? descend(clues.map((clue) => ({ ...clue, instant: clue.ownInstant }))) ?? false;
}

/** Containers' logs may follow one another, so each is compared with itself. */
function descend(clues: readonly OrderClue[]): boolean | undefined {
  const previous = new Map<string, number>();
  let [rises, falls] = [0, 0];
  for (const { origin, instant } of clues) {
    if (instant === undefined) continue;
    const key = `${origin} ${instant.scale}`;
    const step = instant.milliseconds - (previous.get(key) ?? instant.milliseconds);
    previous.set(key, instant.milliseconds);
    if (step > 0) rises++;
    if (step < 0) falls++;
  }
  return rises + falls === 0 ? undefined : falls > 2 * rises;
}
