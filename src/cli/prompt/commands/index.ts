import { table } from "../../text/layout.js";
import type { PromptCommand } from "../prompt.js";
import { breakpoints } from "./breakpoints.js";
import { looking, runPython } from "./looking.js";
import { moving } from "./moving.js";
import { stack } from "./stack.js";

const help: PromptCommand = {
  names: ["help", "h", "?"],
  summary: "list the commands; `!` before a line makes it Python",
  async run(prompt) {
    const rows = COMMANDS.map(({ names, usage = "", summary }) => [
      `${names.toReversed().join(", ")} ${usage}`,
      summary,
    ]);
    prompt.say(table(rows));
  },
};

export const COMMANDS: readonly PromptCommand[] = [...moving, ...breakpoints, ...stack, ...looking, help];

const python: PromptCommand = { names: [], summary: "", needsStop: true, run: runPython };

/** What a line asks for. As in pdb, whatever is no command is Python. */
export function parseLine(line: string): { command: PromptCommand; argument: string } {
  const [word = "", argument = ""] = line.split(/\s+(.*)/s);
  const command = COMMANDS.find(({ names }) => names.includes(word));
  // `n = 3` and `c + 1` must not move the thread.
  if (command && !argument.startsWith("=") && (command.usage || command === help || !argument))
    return { command, argument };
  return { command: python, argument: line.replace(/^!/, "") };
}
