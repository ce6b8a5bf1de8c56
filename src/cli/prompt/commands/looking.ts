import { evaluate } from "../../../operations/evaluate.js";
import { variables } from "../../../operations/variables.js";
import { printable } from "../../printable.js";
import { exceptionText, variablesText } from "../../text/capture.js";
import { misuse, type Prompt, type PromptCommand } from "../prompt.js";

export function runPython(prompt: Prompt, expression: string): Promise<unknown> {
  return prompt.call(evaluate, { expression, frame_id: prompt.frame?.id }, outcomeText);
}

/** What was printed, and then the value. The `None` of a call that printed is left out. */
function outcomeText({ result, output }: { result: string | null; output: string }): string {
  const lines = [output.replace(/\n$/, ""), output && result === "None" ? "" : result];
  return lines.filter(Boolean).join("\n");
}

function list(prompt: Prompt, what: { scope?: string; ref?: number }): Promise<unknown> {
  return prompt.call(
    variables,
    { frame_id: prompt.frame?.id, ...what },
    (page) => variablesText(page.variables) + (page.next_start ? "\n..." : ""),
  );
}

export const looking: PromptCommand[] = [
  {
    names: ["p"],
    usage: "EXPRESSION",
    summary: "print a value; any other line runs as Python",
    calls: [evaluate],
    needsStop: true,
    run: runPython,
  },
  {
    names: ["pp"],
    usage: "EXPRESSION",
    summary: "print a value's items or attributes, one a line",
    needsStop: true,
    async run(prompt, expression) {
      const input = { expression, frame_id: prompt.frame?.id };
      const value = await prompt.call(evaluate, input, (shown) =>
        outcomeText(shown.ref ? { ...shown, result: null } : shown),
      );
      if (value?.ref) await list(prompt, { ref: value.ref });
    },
  },
  {
    names: ["whatis"],
    usage: "EXPRESSION",
    summary: "print a value's type",
    needsStop: true,
    run: (prompt, expression) =>
      prompt.call(evaluate, { expression, frame_id: prompt.frame?.id }, ({ type }) => type ?? ""),
  },
  {
    names: ["retval", "rv"],
    summary: "print what the function that the last step left has returned",
    needsStop: true,
    async run(prompt) {
      const { returned } = prompt.held;
      if (!returned) throw misuse("No function has just returned.", "`return` runs until this one does.");
      prompt.say(prompt.shell.safe(returned).value);
    },
  },
  {
    names: ["exceptions"],
    summary: "show the exception of this stop, and what led to it",
    needsStop: true,
    async run(prompt) {
      const { stop } = prompt;
      if (!stop?.exception) throw misuse("The thread did not stop at an exception.", "`catch` stops at one.");
      prompt.say(exceptionText(printable(stop.exception)));
    },
  },
  {
    names: ["interact"],
    summary: "not needed: this prompt takes all that Python's own does",
    run: async (prompt) => prompt.say("This prompt takes blocks, statements and `await` already."),
  },
  {
    names: ["locals", "args", "a"],
    summary: "list this frame's arguments and locals",
    calls: [variables],
    needsStop: true,
    run: (prompt) => list(prompt, {}),
  },
  {
    names: ["globals"],
    summary: "list this module's globals",
    needsStop: true,
    run: (prompt) => list(prompt, { scope: "globals" }),
  },
];
