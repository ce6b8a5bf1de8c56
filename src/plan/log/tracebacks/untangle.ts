import { isLibrary } from "../../libraries.js";
import type { Frame, Piece } from "./raised.js";

/** A frame with what is known of it. Each is compared with many others, so this is worked out once. */
interface Call {
  frame: Frame;
  isLibrary: boolean;
  package: string;
  /** The function's and the module's names, as a caller's source would have them. */
  name: string;
  module: string;
  /** Whether its source calls something that it was given. Filled in when first asked. */
  callsBack: boolean | undefined;
}

interface Strand {
  id: number;
  level: number;
  last: Call | undefined;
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
    if (piece.kind === "start") {
      const strand = { id: index, level: piece.level, last: undefined };
      guesses = guesses.map((before) => ({
        open: [...before.open, strand],
        score: before.score,
        owner: index,
        before,
      }));
    } else {
      guesses = best(extend(guesses, piece));
    }
  }
  const owners: number[] = [];
  for (let guess = guesses[0]; guess?.before; guess = guess.before) owners.push(guess.owner);
  return owners.reverse();
}

/** Each way to give the piece to an open traceback. */
function extend(guesses: readonly Guess[], piece: Exclude<Piece, { kind: "start" }>): Guess[] {
  const call = piece.kind === "frame" ? callOf(piece.frame) : undefined;
  const fits = new Map<Call | undefined, number>();
  const next: Guess[] = [];
  for (const before of guesses) {
    const count = next.length;
    for (const strand of before.open) {
      const { id, level, last } = strand;
      if (level !== piece.level) continue;
      const fit = fits.get(last) ?? (piece.kind === "end" ? endFit(last?.frame, piece) : callFit(last, call));
      fits.set(last, fit);
      const open = before.open.filter((other) => other !== strand);
      if (call) open.push({ id, level, last: call });
      next.push({ open, score: before.score + fit + (id === before.owner ? 0.25 : 0), owner: id, before });
    }
    if (next.length === count) next.push({ open: before.open, score: before.score, owner: -1, before });
  }
  return next;
}

/** Guesses that left their strands at the same frames have the same future, so only the best of them matters. */
function best(guesses: Guess[]): Guess[] {
  if (guesses.length < 2) return guesses;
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

function callOf(frame: Frame): Call {
  const { file, name = "" } = frame;
  const bare = (word: string) => (word.startsWith("_") ? word.replace(/^_+/, "") : word);
  const module = bare(file.slice(file.lastIndexOf("/") + 1, -".py".length));
  return {
    frame,
    isLibrary: isLibrary(file),
    package: packageOf(file),
    name: bare(name),
    module,
    callsBack: undefined,
  };
}

function callFit(caller: Call | undefined, callee: Call | undefined): number {
  if (caller === undefined || callee === undefined) return 0;
  const { source = "", file, line } = caller.frame;
  if (callee.name !== "" && mentions(source, callee.name)) return callee.isLibrary ? 3 : 4;
  if (line === callee.frame.line && file === callee.frame.file) return -3;
  if (!caller.isLibrary && source.startsWith("raise ")) return -4;
  if (callee.module !== "" && mentions(source, callee.module)) return 2;
  if (caller.isLibrary) {
    if (caller.package === callee.package) return file === callee.frame.file ? 1.5 : 1;
    // A library leaves its own code through a callable that it was given.
    caller.callsBack ??= /\*\w|\b(?:app|\w*handler|func|fn|call\w*|\w*response)\(/.test(source);
    return caller.callsBack ? 0 : -2;
  }
  // Application code nearly always names the application code that it calls.
  return callee.isLibrary ? (source.includes("(") ? -0.5 : -2) : callee.name.startsWith("<") ? 0 : -2;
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
