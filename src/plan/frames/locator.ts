import { basename, dirname, posix } from "node:path";
import type { SuffixMatch } from "../../inspect/source/checkout.js";
import { installedPackage } from "../../inspect/source/libraries.js";
import type { SourceMap } from "../../inspect/source/source-map.js";
import { splitLines } from "../../syntax/lines.js";
import type { Project } from "../code/project.js";
import type { TracebackFrame } from "../log/tracebacks/logged-exception.js";
import { checkFrame, type Verdict } from "./frame-check.js";
import { dependencyTest, isVendored, libraryTest } from "./library-paths.js";

/** Where a frame of the application is: in the checkout, or else in the container. */
export interface FrameLocation {
  file: string;
  line: number;
  /**
   * How the file compares with the log. `deployed`: the line is as the log says in the container, but was changed in
   * the checkout, where `line` is only the nearest. `unseen`: there is no file to compare with.
   */
  verdict?: Verdict | "deployed" | "unseen";
}

export interface LocatorOptions {
  source: SourceMap;
  project: Project;
  /** Whether a file lies in the folder of the service that logged the frames. */
  isInService: (file: string) => boolean;
  /** The entry point's package, which is the application even where it is installed. */
  ownPackage?: string | undefined;
}

type Locations = Map<TracebackFrame, FrameLocation>;

const MAX_NAMESAKES = 50;
/** How strongly each verdict says that a file is the frame's. */
const EVIDENCE: Record<Verdict, number> = {
  same: 5,
  moved: 3,
  repeated: 3,
  renamed: 2,
  edited: 2,
  rewritten: 1,
  missing: 0,
};

/** Finds each application frame's file and line in the checkout. Library frames are left out of the result. */
export async function locateFrames(frames: readonly TracebackFrame[], options: LocatorOptions): Promise<Locations> {
  const { source } = options;
  const located: Locations = new Map();
  for (const frame of frames) {
    const { file, line, mapped, exact, unverified } = await source.toLocal(frame.file, frame.line);
    if (!mapped) continue;
    // Compiled code has no text to check the log against.
    const isDeployed =
      !exact &&
      (unverified !== undefined || (await checked(frame.file, frame, frame.line, options)).verdict === "same");
    located.set(frame, isDeployed ? { file, line, verdict: "deployed" } : await checked(file, frame, line, options));
  }
  const rest = frames.filter((frame) => !located.has(frame));
  if (!source.isProved) for (const [frame, place] of await locateByEvidence(rest, options)) located.set(frame, place);
  const files = new Set([...located.values()].map(({ file }) => file));
  const vendored = new Set([...files].filter((file) => isVendored(source.root, file)));
  return new Map([...located].filter(([, { file }]) => !vendored.has(file)));
}

/** For when the checkout has none of the frames: those that are no library's, at the log's own paths. */
export async function locateInContainer(
  frames: readonly TracebackFrame[],
  options: LocatorOptions,
): Promise<Locations> {
  const { source, project, ownPackage } = options;
  const isLibrary = libraryTest(frames, source.mappings.length > 0, dependencyTest(project));
  const located: Locations = new Map();
  for (const frame of frames) {
    const { file, line } = frame;
    if (isLibrary(file) && (ownPackage === undefined || installedPackage(file) !== ownPackage)) continue;
    if (hasVendoredCopy(file, source)) continue;
    const isReadable = source.isProved && (await source.text(file)) !== undefined;
    located.set(frame, isReadable ? await checked(file, frame, line, options) : { file, line, verdict: "unseen" });
  }
  return located;
}

/** A frame below the given one that seems to be the application's too, although the checkout lacks it. */
export function ownFrameBelow(
  frames: readonly TracebackFrame[],
  frame: TracebackFrame,
  source: SourceMap,
): TracebackFrame | undefined {
  const isLibrary = libraryTest(frames, true);
  const folder = `${posix.dirname(frame.file)}/`;
  const isNear = (file: string) =>
    file.startsWith(folder) ||
    (file.split("/").length > 3 && folder.startsWith(`${posix.dirname(posix.dirname(file))}/`));
  return frames
    .slice(frames.lastIndexOf(frame) + 1)
    .findLast(({ file }) => isNear(file) && !isLibrary(file) && !hasVendoredCopy(file, source));
}

function hasVendoredCopy(file: string, { checkout, root }: SourceMap): boolean {
  return checkout.matchSuffix(file).some((match) => match.depth > 1 && isVendored(root, match.file));
}

async function checked(file: string, frame: TracebackFrame, line: number, { source, project }: LocatorOptions) {
  const text = project.texts.get(file) ?? (await source.text(file)) ?? "";
  const { functions } = project.module(file, text);
  // A template's frame names no `def`, and neither does one in a file that was too large to parse.
  const named = file.endsWith(".py") && project.canParse(text) ? frame : { ...frame, name: undefined };
  return { file, ...checkFrame({ lines: splitLines(text), functions }, named, line) };
}

/**
 * With no container to compare with, the log is the evidence: it quotes each frame's source line and names its
 * function. Frames vote for a root folder, so that one changed line does not send a frame to another service's file of
 * that name.
 */
async function locateByEvidence(frames: readonly TracebackFrame[], options: LocatorOptions): Promise<Locations> {
  const isLibrary = libraryTest(frames, true);
  const votes = new Map<string, number>();
  const candidates = new Map<TracebackFrame, Candidate[]>();
  const known = new Map<string, Candidate[]>();
  for (const frame of frames) {
    const key = JSON.stringify(frame);
    const places = known.get(key) ?? (await candidatesFor(frame, isLibrary(frame.file), options));
    known.set(key, places);
    candidates.set(frame, places);
    for (const { root, score } of places) votes.set(root, (votes.get(root) ?? 0) + score);
  }
  const weight = ({ root, score }: Candidate) => score + (votes.get(root) ?? 0) / frames.length;
  // Where quoted lines show the application's folder, a mere namesake in another folder is a library's.
  const proved = new Set(
    [...candidates.values()].flat().flatMap(({ remoteRoot, isQuoted }) => (isQuoted ? remoteRoot : [])),
  );
  const isPlausible = ({ remoteRoot }: Candidate) => proved.size === 0 || proved.has(remoteRoot);
  const located: Locations = new Map();
  for (const [frame, places] of candidates) {
    const [best] = places.filter(isPlausible).sort((a, b) => weight(b) - weight(a));
    if (best) located.set(frame, { file: best.file, line: best.line, verdict: best.verdict });
  }
  return located;
}

interface Candidate extends FrameLocation {
  /** The local folder at which the two paths stop agreeing. */
  root: string;
  /** The same folder in the log. */
  remoteRoot: string;
  /** Whether the file has the line that the log quotes, in the function that it names. */
  isQuoted: boolean;
  score: number;
}

async function candidatesFor(
  frame: TracebackFrame,
  mayBeLibrary: boolean,
  options: LocatorOptions,
): Promise<Candidate[]> {
  const { source, project, isInService } = options;
  // Parsing is the cost. Among many files of one name, only those that hold the function or the line are worth it.
  const isLikely = (text = "") => !frame.source || text.includes(`def ${frame.name}`) || text.includes(frame.source);
  const candidates: Candidate[] = [];
  let parsed = 0;
  let provedDepth = 0;
  for (const [index, { file, depth }] of source.checkout.matchSuffix(frame.file).entries()) {
    if (parsed >= MAX_NAMESAKES || depth < provedDepth) break;
    if (!(index < 3 && depth > 1) && !isLikely(project.texts.get(file))) continue;
    parsed++;
    const place = await checked(file, frame, frame.line, options);
    // No file that shares less of the path can do better than one that has the quoted line in its place.
    if (place.verdict === "same" && frame.source) provedDepth = depth;
    const evidence = frame.source === undefined ? Math.min(1, EVIDENCE[place.verdict]) : EVIDENCE[place.verdict];
    const isWholePath = depth === frame.file.split("/").length && place.verdict !== "missing";
    if (evidence < neededEvidence(frame, { file, depth }, mayBeLibrary) && !(isWholePath && depth > 1)) continue;
    const root = Array.from({ length: depth }).reduce<string>((folder) => dirname(folder), file);
    candidates.push({
      ...place,
      root,
      remoteRoot: frame.file.split("/").slice(0, -depth).join("/"),
      isQuoted: evidence >= EVIDENCE.moved,
      score: evidence + depth / 2 + (isInService(file) ? 3 : 0),
    });
  }
  return candidates;
}

/** How well a file must fit the frame to count as a candidate. The less of its path agrees, the more its text must. */
function neededEvidence(frame: TracebackFrame, { file, depth }: SuffixMatch, mayBeLibrary: boolean): number {
  if (depth > 1 && (installedPackage(frame.file) !== undefined || !mayBeLibrary)) return EVIDENCE.missing;
  // A function of some common name does not make a library's `app.py` or `__init__.py` the checkout's.
  return mayBeLibrary || basename(file) === "__init__.py" ? EVIDENCE.moved : EVIDENCE.rewritten;
}
