import type { SourceMap } from "../../inspect/source/source-map.js";
import {
  type LoggedException,
  rootCauseFirst,
  type TracebackFrame,
  UNREAD_FRAME,
} from "../log/tracebacks/logged-exception.js";
import type { PlanTarget } from "../plan.js";
import { type FrameLocation, ownFrameBelow } from "./locator.js";

type Confidence = PlanTarget["confidence"];

/** Something that the user should know about a target, and the most confidence that it leaves. */
export interface Doubt {
  confidence: Confidence;
  note: string;
}

const LEVELS: readonly Confidence[] = ["low", "medium", "high"];

export function confidenceAfter(doubts: readonly Doubt[], start: Confidence): Confidence {
  return LEVELS.find((level) => level === start || doubts.some(({ confidence }) => confidence === level)) ?? start;
}

/** Where the file differs from what the log says of the frame. `hint` is the file as the user knows it. */
export function doubtsOfPlace(
  { line, verdict }: FrameLocation,
  frame: TracebackFrame,
  hint: string,
  hasCheckout: boolean,
): Doubt[] {
  const logged = `${frame.file}:${frame.line}`;
  const lacks = frame.source
    ? `${hint} no longer has the line that the log quotes from ${logged}.`
    : `The log puts ${logged} in ${frame.name}, but ${hint} has no statement of it there.`;
  const doubt = (confidence: Confidence, note: string) => [{ confidence, note }];
  switch (verdict) {
    case "repeated":
      return doubt(
        "medium",
        `${hint} differs from the code that ran, and has the line from ${logged} more than once. Line ${line} is the nearest.`,
      );
    case "renamed":
      return doubt(
        "medium",
        `Line ${line} of ${hint} is what the log quotes from ${logged}, but it is not in ${frame.name}.`,
      );
    case "edited":
      return doubt("medium", `${lacks} Line ${line} is the most like it.`);
    case "rewritten":
    case "missing":
      return doubt("low", `${lacks} Line ${line} is a guess.`);
    case "deployed":
      return doubt(
        "medium",
        `${logged} was changed in the checkout (near ${hint}:${line}), so the plan names the container's line.`,
      );
    case "unseen":
      return doubt(
        hasCheckout ? "low" : "medium",
        `No file in the checkout matches ${frame.file}, so the log's own path and line are given, unchecked.`,
      );
    default:
      return line === frame.line
        ? []
        : doubt("high", `${hint} differs from the code that ran: its line ${line} is line ${frame.line} there.`);
  }
}

/** Why `frame`, the deepest that was found in `link`, may not be where the failure `raised` began. */
export function doubtsOfTraceback(
  raised: LoggedException,
  link: LoggedException,
  frame: TracebackFrame,
  source: SourceMap,
): Doubt[] {
  const links = rootCauseFirst(raised);
  const doubts: Doubt[] = [];
  const deeper = [
    ...links.slice(0, links.indexOf(link)).flatMap(({ frames }) => frames),
    ...link.frames.slice(link.frames.lastIndexOf(frame)),
  ];
  if (deeper.includes(UNREAD_FRAME))
    doubts.push({ confidence: "low", note: "The traceback has deeper frames that could not be read." });
  const unmatched = ownFrameBelow(link.frames, frame, source);
  if (unmatched)
    doubts.push({
      confidence: "medium",
      note: `The traceback goes on to ${unmatched.file}:${unmatched.line}, which matches no file in the checkout.`,
    });
  if (link.type === "") doubts.push({ confidence: "medium", note: "The traceback's end is not in the log." });
  else if (links[0]?.lacksStart)
    doubts.push({
      confidence: "medium",
      note: "The traceback's start is not in the log, and neither is any cause above it.",
    });
  return doubts;
}
