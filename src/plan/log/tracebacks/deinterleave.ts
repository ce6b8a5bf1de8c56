import { installedPackage, isApplicationModule } from "../../../inspect/source/libraries.js";
import type { Piece, TracebackFrame } from "./logged-exception.js";

/** A frame with the facts that scoring needs. Each frame is compared with many others, so they are computed once. */
interface FrameFacts {
  frame: TracebackFrame;
  isApplication: boolean;
  package: string;
  /** The function's and the module's names, as a caller's source would have them. */
  name: string;
  module: string;
  /** Whether its source calls something that it was given. Filled in when first asked. */
  callsBack: boolean | undefined;
}

interface OpenTraceback {
  id: number;
  level: number;
  last: FrameFacts | undefined;
}

/** One way to share out the pieces so far among the tracebacks. */
interface Hypothesis {
  open: readonly OpenTraceback[];
  score: number;
  /** The id of the traceback that the latest piece went to. */
  owner: number;
  before?: Hypothesis;
}

const BEAM_WIDTH = 16;
/** A hypothesis that scores this far below the best one is dropped. */
const MAX_SCORE_GAP = 6;

/**
 * Says for each piece which traceback it belongs to, by the index of that traceback's start. Workers that share a
 * stream mix their lines with nothing to tell them apart, so a beam search finds the split in which each frame's source
 * best explains the next frame, and the last frame best explains the exception.
 */
export function deinterleave(pieces: readonly Piece[]): number[] {
  let hypotheses: Hypothesis[] = [{ open: [], score: 0, owner: -1 }];
  for (const [index, piece] of pieces.entries()) {
    if (piece.kind === "start") {
      const traceback = { id: index, level: piece.level, last: undefined };
      hypotheses = hypotheses.map((before) => ({
        open: [...before.open, traceback],
        score: before.score,
        owner: index,
        before,
      }));
    } else {
      hypotheses = prune(extend(hypotheses, piece));
    }
  }
  const owners: number[] = [];
  for (let hypothesis = hypotheses[0]; hypothesis?.before; hypothesis = hypothesis.before)
    owners.push(hypothesis.owner);
  return owners.reverse();
}

/** Each way to give the piece to an open traceback. */
function extend(hypotheses: readonly Hypothesis[], piece: Exclude<Piece, { kind: "start" }>): Hypothesis[] {
  const facts = piece.kind === "frame" ? factsOf(piece.frame) : undefined;
  const fits = new Map<FrameFacts | undefined, number>();
  const next: Hypothesis[] = [];
  for (const before of hypotheses) {
    const count = next.length;
    for (const traceback of before.open) {
      const { id, level, last } = traceback;
      if (level !== piece.level) continue;
      const fit = fits.get(last) ?? (piece.kind === "end" ? raiseScore(last?.frame, piece) : callScore(last, facts));
      fits.set(last, fit);
      const open = before.open.filter((other) => other !== traceback);
      if (facts) open.push({ id, level, last: facts });
      next.push({ open, score: before.score + fit + (id === before.owner ? 0.25 : 0), owner: id, before });
    }
    if (next.length === count) next.push({ open: before.open, score: before.score, owner: -1, before });
  }
  return next;
}

/**
 * Keeps the best hypotheses. Those whose open tracebacks end in the same frames score alike from here on, so one is
 * enough.
 */
function prune(hypotheses: Hypothesis[]): Hypothesis[] {
  if (hypotheses.length < 2) return hypotheses;
  const kept: Hypothesis[] = [];
  for (const hypothesis of hypotheses.sort((a, b) => b.score - a.score)) {
    if (hypothesis.score < (kept[0]?.score ?? -Infinity) - MAX_SCORE_GAP) break;
    const isKnown = kept.some(
      ({ open }) =>
        open.length === hypothesis.open.length &&
        open.every((traceback, i) => traceback.last === hypothesis.open[i]?.last),
    );
    if (!isKnown && kept.push(hypothesis) === BEAM_WIDTH) break;
  }
  return kept;
}

function factsOf(frame: TracebackFrame): FrameFacts {
  const { file, name = "" } = frame;
  const withoutUnderscores = (word: string) => (word.startsWith("_") ? word.replace(/^_+/, "") : word);
  const module = withoutUnderscores(file.slice(file.lastIndexOf("/") + 1, -".py".length));
  return {
    frame,
    isApplication: isApplicationModule(file),
    package: packageOf(file),
    name: withoutUnderscores(name),
    module,
    callsBack: undefined,
  };
}

/** Scores how likely it is that one frame called the other. */
function callScore(caller: FrameFacts | undefined, callee: FrameFacts | undefined): number {
  if (caller === undefined || callee === undefined) return 0;
  const { source = "", file, line } = caller.frame;
  if (callee.name !== "" && mentions(source, callee.name)) return callee.isApplication ? 4 : 3;
  if (line === callee.frame.line && file === callee.frame.file) return -3;
  if (caller.isApplication && source.startsWith("raise ")) return -4;
  if (callee.module !== "" && mentions(source, callee.module)) return 2;
  if (!caller.isApplication) {
    if (caller.package === callee.package) return file === callee.frame.file ? 1.5 : 1;
    // A library leaves its own code through a callable that it was given.
    caller.callsBack ??= /\*\w|\b(?:app|\w*handler|func|fn|call\w*|\w*response)\(/.test(source);
    return caller.callsBack ? 0 : -2;
  }
  // Application code nearly always names the application code that it calls.
  if (callee.isApplication) return callee.name.startsWith("<") ? 0 : -2;
  return source.includes("(") ? -0.5 : -2;
}

/** Empty for the standard library. Generated code, such as `<sqlalchemy generated ...>`, goes by its first word. */
function packageOf(file: string): string {
  if (file.startsWith("<")) return /^<(?!frozen|string)(\w+)/.exec(file)?.[1] ?? "";
  return installedPackage(file) ?? "";
}

/** What the source of a line that raises each exception usually holds. */
const TYPICAL_SOURCE: Readonly<Record<string, RegExp>> = {
  KeyError: /\[/,
  IndexError: /\[|pop\(/,
  ZeroDivisionError: /[/%]/,
  AssertionError: /^assert/,
  StopIteration: /next\(/,
  SystemExit: /exit\(|SystemExit/,
};

/** Scores how likely it is that the frame raised the exception. */
function raiseScore(last: TracebackFrame | undefined, { type, message }: { type: string; message: string }): number {
  if (last === undefined) return -6;
  const source = last.source ?? "";
  const name = type.slice(type.lastIndexOf(".") + 1);
  if (/^raise [\w.]*[A-Z]/.test(source)) return source.includes(name) ? 4 : -4;
  const operator = /operand type\(s\) for (\S+):/.exec(message)?.[1];
  const words = [...message.matchAll(/'(\w+)'|(\w+)\(\)/g)].map((match) => match[1] ?? match[2] ?? "");
  const isQuoted =
    words.some((word) => mentions(source, word)) || (operator !== undefined && source.includes(operator));
  const typical = Object.hasOwn(TYPICAL_SOURCE, name) ? (TYPICAL_SOURCE[name]?.test(source) ? 1 : -2) : 0;
  const recurses = name === "RecursionError" && last.name !== undefined && mentions(source, last.name);
  const isItsPackage = type !== name && last.file.includes(`/${type.replace(/[._].*/, "")}`);
  return (isQuoted || recurses ? 3 : 0) + typical + Number(isItsPackage);
}

function mentions(source: string, word: string): boolean {
  for (let at = source.indexOf(word); at >= 0; at = source.indexOf(word, at + 1)) {
    if (!/[A-Za-z0-9]/.test(source[at - 1] ?? "") && !/\w/.test(source[at + word.length] ?? "")) return true;
  }
  return false;
}
