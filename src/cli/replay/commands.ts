import { PodbreakError } from "../../errors.js";
import { lookUp } from "../../recording/parts.js";
import { historyOf, linesOfCall, matchesOf, sourceAround } from "../../recording/questions.js";
import { summarise } from "../../recording/summary.js";
import { framesText, placeText, variablesText } from "../text/capture.js";
import { highlightExcerpt } from "../text/highlight.js";
import { commandsTable } from "../text/layout.js";
import { linesText, recordedValuesText, recordingText } from "../text/recording.js";
import { requestText } from "../text/request.js";
import type { Cursor } from "./cursor.js";

const LISTED_AROUND = 7;

export interface ReplayCommand {
  names: string[];
  usage?: string;
  summary: string;
  /** An empty line runs it again. */
  repeats?: boolean;
  run(cursor: Cursor, argument: string): string;
}

const moving = (names: string[], summary: string, run: ReplayCommand["run"]): ReplayCommand => ({
  names,
  summary,
  run,
  repeats: true,
});

export function printValue({ replay, frame }: Cursor, path: string): string {
  const text = lookUp(replay.variables(frame.step), path);
  if (text !== undefined) return text;
  throw new PodbreakError("INVALID_ARGUMENT", `The recording has no value for ${path} here.`, {
    hint: "It runs no code. Name a variable, or a field or item that its text shows. `help` lists the commands.",
  });
}

export const REPLAY_COMMANDS: readonly ReplayCommand[] = [
  moving(["next", "n"], "go to the next line of this call", (cursor) => cursor.move("over", 1)),
  moving(["step", "s"], "go to the next step, into calls", (cursor) => cursor.move("in", 1)),
  moving(["return", "r", "finish"], "go on to the caller", (cursor) => cursor.move("out", 1)),
  moving(["continue", "c"], "go on to a breakpoint or an exception", (cursor) => cursor.run(1)),
  moving(["back", "rn"], "go to the line before, in this call", (cursor) => cursor.move("over", -1)),
  moving(["rstep", "rs"], "go to the step before, into calls", (cursor) => cursor.move("in", -1)),
  moving(["reverse", "rc"], "go back to a breakpoint or an exception", (cursor) => cursor.run(-1)),
  { names: ["goto", "g"], usage: "STEP", summary: "go to that step", run: (cursor, step) => cursor.go(Number(step)) },
  {
    names: ["break", "b"],
    usage: "[FILE:LINE | FUNCTION]",
    summary: "set a breakpoint, or list them",
    run: (cursor, where) =>
      where ? cursor.addBreakpoint(where) : cursor.breakpoints.map(placeText).join("\n") || "There are none.",
  },
  {
    names: ["clear", "cl"],
    summary: "remove the breakpoints",
    run: ({ breakpoints }) => `Removed ${breakpoints.splice(0).length}.`,
  },
  {
    names: ["where", "w", "bt"],
    summary: "show the stack",
    run: ({ replay, step, depth }) =>
      framesText(
        replay.stack(step).map((each, id) => ({ ...each, id })),
        depth,
      ),
  },
  moving(["up", "u"], "select the caller's frame", (cursor) => cursor.select(cursor.depth + 1)),
  moving(["down", "d"], "select the frame below", (cursor) => cursor.select(cursor.depth - 1)),
  {
    names: ["list", "l"],
    summary: "show the source",
    run: ({ replay, frame }) => highlightExcerpt(sourceAround(replay, frame.file, frame.line, LISTED_AROUND)),
  },
  {
    names: ["lines", "ll"],
    summary: "show each step of this call, with what it changed",
    run: ({ replay, frame }) => linesText(linesOfCall(replay, frame.step), frame.step),
  },
  {
    names: ["locals"],
    summary: "show the variables",
    run: ({ replay, frame }) => variablesText(replay.variables(frame.step)),
  },
  {
    names: ["args", "a"],
    summary: "show the arguments",
    run: ({ replay, frame }) => variablesText(replay.argumentsOf(frame.call)),
  },
  { names: ["p", "pp"], usage: "NAME", summary: "show a variable, or a part such as order.items[0]", run: printValue },
  {
    names: ["history"],
    usage: "NAME",
    summary: "show each value that a variable took",
    run: ({ replay }, name) => recordedValuesText(historyOf(replay, name)),
  },
  {
    names: ["find"],
    usage: "TEXT",
    summary: "show the steps whose values hold a text",
    run: ({ replay }, text) => recordedValuesText(matchesOf(replay, text)),
  },
  {
    names: ["calls"],
    summary: "show the call tree again",
    run: ({ replay }) => recordingText(summarise(replay, (file) => file)),
  },
  {
    names: ["request"],
    summary: "show the request's headers and body",
    run: ({ replay }) =>
      requestText(replay.file.request).join("\n") || "This is a call, and no request was recorded with it.",
  },
  {
    names: ["help", "h", "?"],
    summary: "list the commands; `quit` leaves",
    run: () => commandsTable(REPLAY_COMMANDS),
  },
];
