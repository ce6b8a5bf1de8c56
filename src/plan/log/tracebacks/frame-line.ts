import type { TracebackFrame } from "./logged-exception.js";

const FRAME = /^[ >\t]*File "([^"]+)", line (\d+)(, in(?: (.+))?)?$/;

/** Reads `File "shop/cart.py", line 7, in total`, however it is indented. */
export function parseFrameLine(text: string): TracebackFrame | undefined {
  const [, file, line, hasName, name] = FRAME.exec(text) ?? [];
  if (file === undefined) return undefined;
  // A web page takes `<module>` and `<lambda>` for tags, and drops them.
  return { file: file.replaceAll("\\", "/"), line: Number(line), name: hasName && (name ?? "<unknown>") };
}

/** Frames in CPython's words but damaged, and those of rich, pytest, IPython and Sentry's pages. */
const ANY_FRAME =
  /\.py\W{1,8}(?:quot;)?, line \d+,? in\b|\.py:\d+ in [\w<>]+ *│|^\S+\.py:\d+: in \w|File \S+\.py:\d+, in |\.py\s+in\s+[\w<>.]+\s+at line\s+\d|\.py \[Line \d|^\s*File "\/\S+\.py"(?:,(?: l\w*)?)?\s*$|^\S*\.py", line \d/;
/** Inside a traceback, a fragment of a frame's line is enough to recognise it. */
const PART_OF_FRAME = /\.py["”]|["”], line \d|^\s*File\s*$|^\s*File "/;

/** Whether a line that no reader took holds a frame, or a part of one. */
export function resemblesFrame(text: string, isInTraceback: boolean): boolean {
  return (text.includes(".py") && ANY_FRAME.test(text)) || (isInTraceback && PART_OF_FRAME.test(text));
}
