import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { mention } from "../../hints.js";
import { LIMITS } from "../../recording/findings.js";
import type { Replay } from "../../recording/replay.js";
import type { Recording } from "../../recording/shapes.js";
import { summarise } from "../../recording/summary.js";

/** Gives a recorded file's path in the checkout if it is there, and otherwise its name as it was recorded. */
export function locator({ file: recorded }: Replay, root: string): (file: string) => string {
  const { functions, exceptions, queries, outgoing } = recorded;
  const placed = [...functions, ...exceptions, ...queries, ...outgoing].filter(({ file }) => file !== "");
  const paths = new Map(placed.map(({ file }) => [file, resolve(root, file)]));
  const found = new Map([...paths].filter(([, path]) => existsSync(path)));
  return (file) => found.get(file) ?? file;
}

/** The summary, with a note on whatever it does not show. */
export function overviewOf(replay: Replay, root: string, note: (text: string) => void): Recording {
  const summary = summarise(replay, locator(replay, root));
  const { limit } = replay.file;
  if (limit) note(LIMITS[limit]);
  if (limit && limit !== "waiting")
    note(`To see what came later, record one function with ${mention.operation("record", "at")}.`);
  const status = summary.request?.status ?? 0;
  const raised = summary.exceptions.filter(({ outcome }) => outcome === "raised");
  const snapshot = mention.operation("snapshot", "status", String(status));
  if (status >= 400 && raised.some(({ step }) => step === 0))
    note(`The exception behind the ${status} has no step in the recording. ${snapshot} captures its variables.`);
  else if (status >= 500 && raised.length === 0)
    note(`No exception was seen behind the ${status}. ${snapshot} shows where such a response comes from.`);
  if (summary.omitted) note(`The summary leaves some entries out. ${mention.operation("recording")} has every step.`);
  return summary;
}
