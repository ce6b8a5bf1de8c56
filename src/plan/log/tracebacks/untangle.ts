import { isLibrary } from "../../libraries.js";
import type { Frame, Piece } from "./raised.js";

interface Strand {
  id: number;
  level: number;
  last?: Frame;
}

interface Guess {
  open: readonly Strand[];
  score: number;
  /** The strand that the latest piece went to. */
  owner: number;
  before?: Guess;
}

const BEAM = 16;
/** A guess this far behind the best one does not catch up. */
const MARGIN = 6;

/**
 * Says for each piece which traceback it belongs to, by the index of that traceback's start. Workers that share a stream
 * mix their lines with nothing to tell them apart, so this searches for the split in which each frame's source best
 * explains the next frame, and the last frame the exception.
 */
export function untangle(pieces: readonly Piece[]): number[] {
  let guesses: Guess[] = [{ open: [], score: 0, owner: -1 }];
  for (const [index, piece] of pieces.entries()) {
    const fits = new Map<Frame | undefined, number>();
    const next: Guess[] = [];
    for (const guess of guesses) next.push(...extend(guess, piece, index, fits));
    guesses = next.length > 1 ? best(next) : next;
  }
  const owners: number[] = [];
  for (let guess = guesses[0]; guess?.before; guess = guess.before) owners.push(guess.owner);
  return owners.reverse();
}

function extend(before: Guess, piece: Piece, index: number, fits: Map<Frame | undefined, number>): Guess[] {
  const { open, score } = before;
  if (piece.kind === "start")
    return [{ open: [...open, { id: index, level: piece.level }], score, owner: index, before }];
  const strands = open.filter((strand) => strand.level === piece.level);
  if (strands.length === 0) return [{ open, score, owner: -1, before }];
  return strands.map((strand) => {
    const others = open.filter((other) => other !== strand);
    const { last } = strand;
    const fit = fits.get(last) ?? (piece.kind === "frame" ? callFit(last, piece.frame) : endFit(last, piece));
    fits.set(last, fit);
    return {
      open: piece.kind === "frame" ? [...others, { ...strand, last: piece.frame }] : others,
      score: score + fit + (strand.id === before.owner ? 0.25 : 0),
      owner: strand.id,
      before,
    };
  });
}

/** Guesses that left their strands at the same frames have the same future, so only the best of them matters. */
function best(guesses: Guess[]): Guess[] {
  const kept: Guess[] = [];
  for (const guess of guesses.sort((a, b) => b.score - a.score)) {
    if (guess.score < (kept[0]?.score ?? -Infinity) - MARGIN) break;
    const isKnown = kept.some(
      ({ open }) => open.length === guess.open.length && open.every((strand, i) => strand.last === guess.open[i]?.last),
    );
    if (!isKnown && kept.push(guess) === BEAM) break;
  }
  return kept;
}

function callFit(caller: Frame | undefined, callee: Frame): number {
  if (caller === undefined) return 0;
  const source = caller.source ?? "";
  const name = callee.name?.replace(/^_+/, "") ?? "";
  if (name !== "" && mentions(source, name)) return isLibrary(callee.file) ? 3 : 4;
  if (caller.file === callee.file && caller.line === callee.line) return -3;
  if (source.startsWith("raise ") && !isLibrary(caller.file)) return -4;
  const module = callee.file.slice(callee.file.lastIndexOf("/") + 1, -".py".length).replace(/^_+/, "");
  if (module && mentions(source, module)) return 2;
  if (isLibrary(caller.file)) {
    if (packageOf(caller.file) === packageOf(callee.file)) return caller.file === callee.file ? 1.5 : 1;
    // A library leaves its own code through a callable that it was given.
    return /\*\w|\b(?:app|\w*handler|func|fn|call\w*|\w*response)\(/.test(source) ? 0 : -2;
  }
  // Application code nearly always names the application code that it calls.
  return isLibrary(callee.file) ? (source.includes("(") ? -0.5 : -2) : callee.name?.startsWith("<") ? 0 : -2;
}

/** Empty for the standard library. Generated code, such as `<sqlalchemy generated ...>`, goes by its first word. */
function packageOf(file: string): string {
  if (file.startsWith("<")) return /^<(?!frozen|string)(\w+)/.exec(file)?.[1] ?? "";
  const start = file.indexOf("-packages/") + "-packages/".length;
  return start < "-packages/".length ? "" : file.slice(start, file.indexOf("/", start));
}

const SIGNS: Readonly<Record<string, RegExp>> = {
  KeyError: /\[/,
  IndexError: /\[|pop\(/,
  ZeroDivisionError: /[/%]/,
  AssertionError: /^assert/,
  StopIteration: /next\(/,
  SystemExit: /exit\(|SystemExit/,
};

function endFit(last: Frame | undefined, { type, message }: { type: string; message: string }): number {
  if (last === undefined) return -6;
  const source = last.source ?? "";
  const name = type.slice(type.lastIndexOf(".") + 1);
  if (/^raise [\w.]*[A-Z]/.test(source)) return source.includes(name) ? 4 : -4;
  const operator = /operand type\(s\) for (\S+):/.exec(message)?.[1];
  const words = [...message.matchAll(/'(\w+)'|(\w+)\(\)/g)].map((match) => match[1] ?? match[2] ?? "");
  const isQuoted =
    words.some((word) => mentions(source, word)) || (operator !== undefined && source.includes(operator));
  const sign = Object.hasOwn(SIGNS, name) ? (SIGNS[name]?.test(source) ? 1 : -2) : 0;
  const recurses = name === "RecursionError" && last.name !== undefined && mentions(source, last.name);
  const isItsPackage = type !== name && last.file.includes(`/${type.replace(/[._].*/, "")}`);
  return (isQuoted || recurses ? 3 : 0) + sign + Number(isItsPackage);
}

function mentions(source: string, word: string): boolean {
  for (let at = source.indexOf(word); at >= 0; at = source.indexOf(word, at + 1)) {
    if (!/[A-Za-z0-9]/.test(source[at - 1] ?? "") && !/\w/.test(source[at + word.length] ?? "")) return true;
  }
  return false;
}
