import { isLibrary } from "../../libraries.js";
import type { Piece, Raised, Trace } from "./raised.js";

interface Section extends Trace {
  level: number;
  chained: boolean;
  headless: boolean;
  links: number;
  /** The group that it is a member of. */
  parent?: Section | undefined;
  /** A later exception names it as its cause. */
  isCause?: boolean;
}

const MAX_LINKS = 50;
/** How many tracebacks back a cause or a group may be. */
const LOOK_BACK = 40;

/** Puts pieces together. Where workers mixed theirs, `owners` gives the index of each piece's start. */
export function build(pieces: readonly Piece[], owners: readonly number[] | undefined): Trace[] {
  const sections = sectionsOf(pieces, owners);
  const marks = sections.filter(({ chained }) => chained).map(({ start }) => start.order);
  let markers = marks.length;
  const link = (section: Section, cause: Section | undefined) => {
    if (cause === undefined || cause.links >= MAX_LINKS || markers-- <= 0) return;
    Object.assign(section, { start: cause.start, links: cause.links + 1 });
    section.raised.cause = cause.raised;
    cause.isCause = true;
  };
  /** Those that were complete before this one, the latest first. */
  const endedBefore = (index: number, level: number, order: number) =>
    sections
      .slice(Math.max(0, index - LOOK_BACK), index + (owners ? LOOK_BACK : 0))
      .filter((other) => other.level === level && other.raised.type !== "" && other.end.order < order && !other.isCause)
      .sort((a, b) => b.end.order - a.end.order);

  for (const [index, section] of sections.entries()) {
    const groups = endedBefore(index, section.level - 1, section.start.order);
    section.parent = (owners && groups.find(({ raised }) => raised.type.includes("Group"))) ?? groups[0];
  }
  // Among mixed lines, the traceback after a chain's marker may be another worker's. Only the frames tell.
  for (const [index, section] of owners ? sections.entries() : []) {
    const causes = endedBefore(index, section.level, marks.findLast((order) => order < section.end.order) ?? 0);
    link(
      section,
      causes.find(({ raised }) => wasCaughtIn(raised, section.raised) && !startAlike(raised, section.raised)),
    );
  }
  for (const [index, section] of sections.entries()) {
    const causes =
      section.chained && !section.raised.cause ? endedBefore(index, section.level, section.start.order) : [];
    link(
      section,
      causes.find(({ raised }) => !owners || !startAlike(raised, section.raised)),
    );
  }
  for (const { parent, raised, isCause, end } of sections.toReversed()) {
    if (parent && !isCause) parent.raised.members.unshift(raised);
    if (parent && end.order > parent.end.order) parent.end = end;
  }
  // Frames with no header and no exception are a printed stack, unless they are all that is left of the log.
  const isFailure = ({ raised, headless, start }: Section) =>
    raised.type !== "" || raised.cause !== undefined || (raised.frames.length > 0 && (!headless || start.step <= 2));
  return sections
    .filter((section) => !section.parent && !section.isCause && isFailure(section))
    .sort((a, b) => a.end.order - b.end.order)
    .map(({ raised, start, end }) => ({ raised, start, end }));
}

function sectionsOf(pieces: readonly Piece[], owners: readonly number[] | undefined): Section[] {
  const byStart = new Map<number, Section>();
  const latest: Section[] = [];
  for (const [index, piece] of pieces.entries()) {
    const { at, level } = piece;
    if (piece.kind === "start") {
      const raised = { type: "", message: "", frames: [], members: [] };
      latest[level] = {
        raised,
        start: at,
        end: at,
        level,
        chained: piece.chained,
        headless: piece.headless ?? false,
        links: 0,
      };
      byStart.set(index, latest[level]);
      continue;
    }
    const section = owners ? byStart.get(owners[index] ?? -1) : latest[level];
    if (section === undefined) continue;
    section.end = at;
    if (piece.kind === "frame") section.raised.frames.push(piece.frame);
    else Object.assign(section.raised, { type: piece.type, message: piece.message });
  }
  return [...byStart.values()];
}

/** A cause's traceback starts in the function that caught it, which the next exception passes through. */
function wasCaughtIn({ frames }: Raised, wrapper: Raised): boolean {
  // Frames of the other worker's may have been taken for its first ones.
  const own = frames.find(({ file }) => !isLibrary(file));
  const first = own ?? frames[0];
  return wrapper.frames.slice(1).some(({ file, name }) => file === first?.file && name === first.name);
}

/** Two requests' tracebacks start at the same line of the server. A cause and its wrapper do not. */
function startAlike({ frames: [a] }: Raised, { frames: [b] }: Raised): boolean {
  return a !== undefined && a.file === b?.file && a.line === b.line;
}
