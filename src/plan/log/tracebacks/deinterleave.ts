import { callScore, type FrameFacts, factsOf, raiseScore, SCORES } from "./frame-scores.js";
import type { Piece } from "./logged-exception.js";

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
/** A hypothesis this far below the best one is dropped: more than one decisive sign in `SCORES` speaks against it. */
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
      next.push({ open, score: before.score + fit + (id === before.owner ? SCORES.sameWriter : 0), owner: id, before });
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
