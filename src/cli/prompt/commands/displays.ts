import { evaluate } from "../../../operations/evaluate.js";
import { printable } from "../../printable.js";
import { misuse, type Prompt, type PromptCommand } from "../prompt.js";

/** Shows the displayed expressions whose values have changed. One that raises in this frame shows its error. */
export async function showDisplays(prompt: Prompt): Promise<void> {
  for (const [expression, before] of prompt.displays) {
    const outcome = await prompt.shell.call(evaluate, { expression, frame_id: prompt.frame?.id });
    for (const note of outcome.notes) prompt.shell.terminal.note(printable(note));
    const now = outcome.ok ? (outcome.result ?? "") : `** ${outcome.error.message} **`;
    prompt.displays.set(expression, now);
    if (now !== before) prompt.say(printable(`display ${expression}: ${now}${before ? `  [old: ${before}]` : ""}`));
  }
}

export const displays: PromptCommand[] = [
  {
    names: ["display"],
    usage: "[EXPRESSION]",
    summary: "show a value at each stop at which it has changed; or show them all",
    isPythonWhen: "before an operator",
    needsStop: true,
    async run(prompt, expression) {
      for (const each of expression ? [expression] : prompt.displays.keys()) prompt.displays.set(each, undefined);
      if (prompt.displays.size === 0) prompt.say("Nothing is displayed.");
      else if (prompt.stop) await showDisplays(prompt);
    },
  },
  {
    names: ["undisplay"],
    usage: "[EXPRESSION]",
    summary: "stop displaying it, or all",
    async run(prompt, expression) {
      if (!expression) prompt.displays.clear();
      else if (!prompt.displays.delete(expression))
        throw misuse(`${expression} is not displayed.`, "`display` lists them.");
    },
  },
];
