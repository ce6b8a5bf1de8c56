import { source } from "../../../operations/source.js";
import { highlightExcerpt } from "../../text/highlight.js";
import type { Prompt, PromptCommand } from "../prompt.js";
import { runPython } from "./looking.js";

const MOST_AROUND = 500;
/** For a line that is in no function. */
const AROUND_TOP_LEVEL = 20;

/** Lists the lines around `line`, by default the selected frame's, and none after `last`. */
export async function list(prompt: Prompt, line: number | undefined, around: number, last = Infinity): Promise<void> {
  const { frame = prompt.held.capture } = prompt;
  if (!frame) return;
  const input = { file: frame.file, line: line ?? frame.line, context_lines: around, checkout: true };
  await prompt.call(source, input, (shown) => {
    const lines = shown.source.split("\n").flatMap((text) => {
      const number = Number(/\d+/.exec(text)?.[0]);
      return text && number <= last ? [(number === frame.line ? ">" : " ") + text.slice(1)] : [];
    });
    return highlightExcerpt(lines.join("\n")) || "[EOF]";
  });
  prompt.nextListed = input.line + 2 * around + 1;
}

async function listFunction(prompt: Prompt): Promise<void> {
  const { held, frame } = prompt;
  const [{ PythonFile }, { functionAt, functionsOf }] = await Promise.all([
    import("../../../syntax/python-file.js"),
    import("../../../syntax/functions.js"),
  ]);
  const text = frame && (await held.debuggee.sources.text(frame.file));
  const span = frame && functionAt(functionsOf(new PythonFile(text ?? "")), frame.line);
  const around = span ? Math.ceil((span.lastLine - span.line) / 2) : Infinity;
  if (span && around <= MOST_AROUND) await list(prompt, span.line + around, around, span.lastLine);
  else await list(prompt, undefined, span ? MOST_AROUND : AROUND_TOP_LEVEL);
}

export const listing: PromptCommand[] = [
  {
    names: ["list", "l"],
    usage: "[LINE | .]",
    summary: "show source; again for more",
    calls: [source],
    needsStop: true,
    repeats: true,
    run: (prompt, at) => list(prompt, at ? Number.parseInt(at, 10) || undefined : prompt.nextListed, 5),
  },
  { names: ["longlist", "ll"], summary: "show this whole function", needsStop: true, run: listFunction },
  {
    names: ["source"],
    usage: "EXPRESSION",
    summary: "show the source of a function, a class or a module",
    isPythonWhen: "alone or before an operator",
    needsStop: true,
    run: (prompt, expression) => runPython(prompt, `print(__import__("inspect").getsource(${expression}), end="")`),
  },
];
