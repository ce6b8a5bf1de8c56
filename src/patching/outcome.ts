/** Puts the workers' answers to a patch together. */
import type { PreparedPatch } from "../agent/patch-protocol.js";
import { mention } from "../hints.js";
import { byInstanceAndPid, type Debuggee } from "../workers/debuggee.js";
import type { PatchOutcome } from "./shapes.js";

const MAX_LISTED = 5;

function distinct<T>(items: T[]): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

function listed(names: readonly string[]): string {
  const more = names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : "";
  return names.slice(0, MAX_LISTED).join(", ") + more;
}

export function workersOf(debuggees: readonly Debuggee[]): PatchOutcome["workers"] {
  const workers = debuggees.map(({ instance, pid }) => ({ instance, pid }));
  return workers.sort(byInstanceAndPid);
}

export function outcomeOf(answers: readonly PreparedPatch[], debuggees: readonly Debuggee[]): PatchOutcome {
  const refused = distinct(answers.flatMap((answer) => answer.refused));
  if (refused.length > 0) return { patched: [], names: [], refused, workers: [] };
  const functions = distinct(answers.flatMap((answer) => answer.functions));
  return {
    patched: functions.map(({ file, name }) => ({ file, function: name })),
    names: distinct(answers.flatMap((answer) => answer.names)),
    refused,
    workers: workersOf(debuggees),
  };
}

/** `waiting` files are loaded in no worker. */
export function notesOn(answers: readonly PreparedPatch[], waiting: string[], withoutEarlierText: string[]): string[] {
  const caches = distinct(answers.flatMap((answer) => answer.caches));
  const named = (isCleared: boolean) =>
    caches.flatMap(({ name, is_cleared }) => (is_cleared === isCleared ? name : []));
  const sentences: [names: string[], start: string, end?: string][] = [
    [named(true), "Cleared the cache of"],
    [
      named(false),
      "Results of the old code may still be in the cache of",
      ` ${mention.operation("exec")} can clear it.`,
    ],
    [waiting, "Loaded in no worker yet, and patched as soon as one imports it:"],
    [
      withoutEarlierText,
      "Only the functions could be compared, since the container's file has changed too and git has no earlier text:",
    ],
  ];
  return [
    ...new Set(answers.flatMap((answer) => answer.notes)),
    ...sentences.flatMap(([names, start, end = ""]) => (names.length > 0 ? `${start} ${listed(names)}.${end}` : [])),
  ];
}
