import { evaluate } from "../../../operations/evaluate.js";
import { variables } from "../../../operations/variables.js";
import { variablesText } from "../../text/capture.js";
import type { Prompt, PromptCommand } from "../prompt.js";

export function runPython(prompt: Prompt, expression: string): Promise<unknown> {
  return prompt.call(evaluate, { expression, frame_id: prompt.frame?.id }, ({ result }) => result ?? "");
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
      const value = await prompt.call(evaluate, input, ({ ref, result }) => (ref ? "" : (result ?? "")));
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
