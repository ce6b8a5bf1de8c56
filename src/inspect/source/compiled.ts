/** Compares a local file with code that the container has only in compiled form. */
import { splitLines } from "../../syntax/lines.js";
import type { CompiledFunction, Outline } from "./remote-files.js";

const NO_SOURCE = "The container runs compiled code (.pyc) in place of the source.";
export const PARTLY_VERIFIED =
  `${NO_SOURCE} The checkout's lines were matched to it by the variables that they read, ` +
  "so other edits, such as to a number or an operator, go unseen.";
export const NOT_VERIFIED = `${NO_SOURCE} It could not be read, so the checkout's lines are taken on trust.`;

/** A text counts as an edited copy if it still has this share of the compiled file's names. */
const KEPT_NAMES = 0.75;

/** `same` if each line names the variables that the compiled line reads; `empty` if no line reads any. */
export function compareCompiled(text: string, { functions }: Outline): "same" | "different" | "empty" {
  const words = wordsByLine(text);
  const fits = functions.map((each) => fitOf(each, words, 0));
  if (fits.some(({ isWhole }) => !isWhole)) return "different";
  return fits.some(({ confirmed }) => confirmed > 0) ? "same" : "empty";
}

/** Whether the text is an edited version of the compiled file, and not another project's file of that name. */
export function isVersionOfCompiled(text: string, { functions }: Outline): boolean {
  const words = wordsOf(text);
  const names = new Set(functions.flatMap(({ name, reads }) => [...wordsOf(name), ...Object.values(reads).flat()]));
  return names.size > 0 && [...names].filter((name) => words.has(name)).length >= KEPT_NAMES * names.size;
}

/**
 * The compiled line of each local line that has one. A function is followed to where it has moved. In one that was
 * edited, only the lines up to the last that is confirmed are paired.
 */
export async function pairWithCompiled(text: string, { functions }: Outline): Promise<Map<number, number>> {
  const [{ PythonFile }, { functionsOf }] = await Promise.all([
    import("../../syntax/python-file.js"),
    import("../../syntax/functions.js"),
  ]);
  const words = wordsByLine(text);
  const pairs = new Map<number, number>();
  for (const module of functions.filter(({ name }) => name === "")) {
    const { until } = fitOf(module, words, 0);
    for (const line of Object.keys(module.reads).map(Number)) if (line <= until) pairs.set(line, line);
  }
  for (const span of functionsOf(new PythonFile(text))) {
    const [best] = functions
      .filter(({ name }) => name === span.name)
      .map((each) => fitOf(each, words, span.firstLine - each.line))
      .sort((a, b) => b.confirmed - a.confirmed || Math.abs(a.shift) - Math.abs(b.shift));
    for (let line = span.firstLine; line <= span.lastLine; line++) {
      if (best && line - best.shift <= best.until) pairs.set(line, line - best.shift);
      else pairs.delete(line);
    }
  }
  return pairs;
}

interface Fit {
  /** How much further down the function is in the local file. */
  shift: number;
  /** How many lines read variables that the local line names, before the first that does not. */
  confirmed: number;
  /** The last compiled line that can be trusted. */
  until: number;
  isWhole: boolean;
}

function fitOf({ line: first, reads }: CompiledFunction, words: readonly Set<string>[], shift: number): Fit {
  const lines = Object.entries(reads)
    .map(([line, names]) => ({ line: Number(line), names }))
    .sort((a, b) => a.line - b.line);
  const contradicted = lines.findIndex(({ line, names }) => {
    const local = words[line + shift - 1];
    return names.some((name) => !local?.has(name));
  });
  const isWhole = contradicted < 0;
  const confirmed = (isWhole ? lines : lines.slice(0, contradicted)).filter(({ names }) => names.length > 0);
  return { shift, isWhole, confirmed: confirmed.length, until: (isWhole ? lines : confirmed).at(-1)?.line ?? first };
}

function wordsByLine(text: string): Set<string>[] {
  return splitLines(text).map(wordsOf);
}

function wordsOf(text: string): Set<string> {
  return new Set(text.match(/\w+/g));
}
