import { isApplicationModule } from "../../../inspect/source/libraries.js";
import { type LoggedException, type LoggedTraceback, MAX_LINKS, type Piece, UNREAD_FRAME } from "./logged-exception.js";

/** One traceback from its header to its exception line, before it is linked into a chain or a group. */
interface Section extends LoggedTraceback {
  level: number;
  chained: boolean;
  headless: boolean;
  /** How many causes lie behind it. */
  links: number;
  /** The group that it is a member of. */
  parent?: Section | undefined;
  /** A later exception names it as its cause. */
  isCause?: boolean;
}

/** How many lines of a message may introduce frames that were pasted alone. */
const MAX_LINES_ABOVE = 2;
/** How many tracebacks back a cause or a group may be. */
const LOOK_BACK = 40;

/** Builds whole tracebacks. If several are interleaved, `owners` gives for each piece the index of its start piece. */
export function buildTracebacks(pieces: readonly Piece[], owners: readonly number[] | undefined): LoggedTraceback[] {
  const sections = sectionsOf(pieces, owners);
  const chainMarkers = sections.filter(({ chained }) => chained).map(({ start }) => start.lineNumber);
  let unusedMarkers = chainMarkers.length;
  const link = (section: Section, cause: Section | undefined) => {
    if (cause === undefined || cause.links >= MAX_LINKS || unusedMarkers-- <= 0) return;
    Object.assign(section, { start: cause.start, links: cause.links + 1 });
    section.raised.cause = cause.raised;
    cause.isCause = true;
  };
  /** The nearby sections that ended before the given line and are not yet a cause, the latest first. */
  const endedBefore = (index: number, level: number, lineNumber: number) =>
    sections
      .slice(Math.max(0, index - LOOK_BACK), index + (owners ? LOOK_BACK : 0))
      .filter(
        (other) =>
          other.level === level && other.raised.type !== "" && other.end.lineNumber < lineNumber && !other.isCause,
      )
      .sort((a, b) => b.end.lineNumber - a.end.lineNumber);

  for (const [index, section] of sections.entries()) {
    const groups = endedBefore(index, section.level - 1, section.start.lineNumber);
    section.parent = (owners && groups.find(({ raised }) => raised.type.includes("Group"))) ?? groups[0];
  }
  // Among mixed lines, the traceback after a chain's marker may be another worker's. Only the frames tell.
  for (const [index, section] of owners ? sections.entries() : []) {
    const causes = endedBefore(
      index,
      section.level,
      chainMarkers.findLast((lineNumber) => lineNumber < section.end.lineNumber) ?? 0,
    );
    link(
      section,
      causes.find(({ raised }) => wasCaughtIn(raised, section.raised) && !startAlike(raised, section.raised)),
    );
  }
  for (const [index, section] of sections.entries()) {
    const causes =
      section.chained && !section.raised.cause ? endedBefore(index, section.level, section.start.lineNumber) : [];
    link(
      section,
      causes.find(({ raised }) => !owners || !startAlike(raised, section.raised)),
    );
  }
  for (const { parent, raised, isCause, end, headless, chained } of sections.toReversed()) {
    if (headless || (chained && !raised.cause && !owners)) raised.lacksStart = true;
    if (parent && !isCause) parent.raised.members.unshift(raised);
    if (parent && end.lineNumber > parent.end.lineNumber) parent.end = end;
  }
  const isBare = ({ raised, headless, start }: Section) =>
    headless &&
    raised.type === "" &&
    !raised.cause &&
    !raised.frames.includes(UNREAD_FRAME) &&
    start.recordNumber > MAX_LINES_ABOVE;
  return sections
    .filter((section) => !section.parent && !section.isCause)
    .sort((a, b) => a.end.lineNumber - b.end.lineNumber)
    .map((section) => ({ raised: section.raised, start: section.start, end: section.end, isBare: isBare(section) }));
}

function sectionsOf(pieces: readonly Piece[], owners: readonly number[] | undefined): Section[] {
  const byStart = new Map<number, Section>();
  const latest: Section[] = [];
  for (const [index, piece] of pieces.entries()) {
    const { at, level } = piece;
    if (piece.kind === "start") {
      const raised = { type: "", message: "", ...piece.title, frames: [], members: [] };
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
function wasCaughtIn({ frames }: LoggedException, wrapper: LoggedException): boolean {
  // Its first library frames may really be another worker's, so its first application frame is preferred.
  const own = frames.find(({ file }) => isApplicationModule(file));
  const first = own ?? frames[0];
  return wrapper.frames.slice(1).some(({ file, name }) => file === first?.file && name === first.name);
}

/** Two requests' tracebacks start at the same line of the server. A cause and its wrapper do not. */
function startAlike({ frames: [a] }: LoggedException, { frames: [b] }: LoggedException): boolean {
  return a !== undefined && a.file === b?.file && a.line === b.line;
}
