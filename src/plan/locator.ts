import { basename, dirname } from "node:path";
import { installedPackage, isApplicationModule } from "../inspect/source/libraries.js";
import type { SourceMap } from "../inspect/source/source-map.js";
import { splitLines } from "../syntax/lines.js";
import type { TracebackFrame } from "./log/tracebacks/logged-exception.js";

/** Where a frame of the application is: in the checkout, or else in the container. */
export interface FrameLocation {
  file: string;
  line: number;
  /** The log's line has another number in the checkout. */
  moved?: boolean;
  /** The log's line was changed or removed in the checkout, so `line` is only the nearest one. */
  changed?: boolean;
}

export interface LocatorOptions {
  source: SourceMap;
  /** Whether a file lies in the folder of the service that logged the frames. */
  isInService: (file: string) => boolean;
  /** The entry point's package, which is the application even where it is installed. */
  ownPackage?: string | undefined;
}

/** Finds each application frame's file and line. Library frames are left out of the result. */
export async function locateFrames(
  frames: readonly TracebackFrame[],
  options: LocatorOptions,
): Promise<Map<TracebackFrame, FrameLocation>> {
  const { source, ownPackage } = options;
  const located = new Map<TracebackFrame, FrameLocation>();
  for (const frame of frames) {
    const { file, line, mapped, exact } = await source.toLocal(frame.file, frame.line);
    if (!mapped) continue;
    const quotedLine = source.isProved ? undefined : findQuotedLine(splitLines((await source.text(file)) ?? ""), frame);
    located.set(frame, { file, line, moved: line !== frame.line, changed: !exact, ...quotedLine });
  }
  if (!source.isProved) {
    for (const [frame, place] of await locateByQuotedSource(
      frames.filter((each) => !located.has(each)),
      options,
    ))
      located.set(frame, place);
  }
  if (located.size > 0) return located;
  const isOwn = ({ file }: TracebackFrame) =>
    isApplicationModule(file) || (ownPackage !== undefined && installedPackage(file) === ownPackage);
  return new Map(frames.filter(isOwn).map((frame) => [frame, { file: frame.file, line: frame.line }]));
}

/**
 * With no container to compare with, the log is the evidence: it quotes each frame's source line and names its
 * function. Frames vote for a root folder, so that one changed line does not send a frame to another service's file of
 * that name.
 */
async function locateByQuotedSource(
  frames: readonly TracebackFrame[],
  { source, isInService }: LocatorOptions,
): Promise<Map<TracebackFrame, FrameLocation>> {
  const votes = new Map<string, number>();
  const options = new Map<TracebackFrame, (FrameLocation & { root: string; score: number })[]>();
  const texts = new Map<string, string[]>();
  for (const frame of frames) {
    options.set(frame, []);
    for (const { file, depth } of source.checkout.matchSuffix(frame.file).slice(0, 50)) {
      const lines = texts.get(file) ?? splitLines((await source.text(file)) ?? "");
      texts.set(file, lines);
      const place = { file, ...findQuotedLine(lines, frame) };
      const quoted = frame.source === undefined || place.changed ? 0 : place.moved ? 2 : 4;
      const isDefined = lines.some(
        (text) => text.includes(`def ${frame.name}(`) || text.includes(`def ${frame.name}[`),
      );
      const isPlausible = depth > 1 || frame.source === undefined || (isDefined && basename(file) !== "__init__.py");
      if (quoted === 0 && !isPlausible) continue;
      const root = Array.from({ length: depth }).reduce<string>((folder) => dirname(folder), file);
      const score = quoted + Number(isDefined) + depth / 2 + (isInService(file) ? 3 : 0);
      votes.set(root, (votes.get(root) ?? 0) + score);
      options.get(frame)?.push({ ...place, root, score });
    }
  }
  const weight = ({ root, score }: { root: string; score: number }) => score + (votes.get(root) ?? 0) / frames.length;
  return new Map(
    [...options].flatMap(([frame, places]) =>
      places
        .sort((a, b) => weight(b) - weight(a))
        .slice(0, 1)
        .map((place) => [frame, place] as const),
    ),
  );
}

/** Finds the quoted line again in a file that may have been edited: in the same function if possible, and nearest. */
function findQuotedLine(lines: readonly string[], { line, source, name }: TracebackFrame): Omit<FrameLocation, "file"> {
  const last = Math.max(1, Math.min(line, lines.length));
  if (!source) return { line: last, changed: last !== line };
  const quotes = (text = "") => text.trim().startsWith(source);
  if (quotes(lines[line - 1])) return { line };
  const isInFunction = (at: number) =>
    lines
      .slice(0, at)
      .findLast((text) => /^\s*(?:async )?def /.test(text))
      ?.includes(`def ${name}(`);
  const cost = (at: number) => Math.abs(at - line) + (isInFunction(at) ? 0 : lines.length);
  const [found] = lines
    .flatMap((text, index) => (quotes(text) ? [index + 1] : []))
    .slice(0, 50)
    .sort((a, b) => cost(a) - cost(b));
  return found === undefined ? { line: last, changed: true } : { line: found, moved: true };
}
