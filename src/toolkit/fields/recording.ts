import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { mention } from "../../hints.js";
import { LIMITS } from "../../recording/findings.js";
import type { Replay } from "../../recording/replay.js";
import type { Recording } from "../../recording/shapes.js";
import { summarise } from "../../recording/summary.js";

/** Gives a recorded file's path in the checkout if it is there, and otherwise its name as it was recorded. */
export function locator({ file: { functions } }: Replay, root: string): (file: string) => string {
  const paths = new Map(functions.map(({ file }) => [file, resolve(root, file)]));
  const found = new Map([...paths].filter(([, path]) => existsSync(path)));
  return (file) => found.get(file) ?? file;
}

/** The summary, with a note on whatever it does not show. */
export function overviewOf(replay: Replay, root: string, note: (text: string) => void): Recording {
  const summary = summarise(replay, locator(replay, root));
  if (replay.file.limit) note(LIMITS[replay.file.limit]);
  if (summary.omitted) note(`The summary leaves some entries out. ${mention.operation("recording")} has every step.`);
  return summary;
}
