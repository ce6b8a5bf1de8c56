import { commandsTable } from "../../text/layout.js";
import type { PromptCommand } from "../prompt.js";
import { aliases } from "./aliases.js";
import { breakpoints } from "./breakpoints.js";
import { displays } from "./displays.js";
import { listing } from "./listing.js";
import { looking, runPython } from "./looking.js";
import { moving } from "./moving.js";
import { stack } from "./stack.js";

const help: PromptCommand = {
  names: ["help", "h", "?"],
  summary: "list the commands; `!` before a line makes it Python",
  run: async (prompt) => prompt.say(commandsTable(COMMANDS)),
};

export const COMMANDS: readonly PromptCommand[] = [
  ...moving,
  ...breakpoints,
  ...stack,
  ...listing,
  ...looking,
  ...displays,
  ...aliases,
  help,
];

const python: PromptCommand = { names: [], summary: "", needsStop: true, run: runPython };

const OPERATOR = /^(?:[-+*/%<>!|&^,]+=?\s|(?:and|if|in|is|not|or)\s)/;

/** What a line asks for. As in pdb, whatever is no command is Python. */
export function parseLine(line: string): { command: PromptCommand; argument: string } {
  const [word = "", argument = ""] = line.split(/\s+(.*)/s);
  const command = COMMANDS.find(({ names }) => names.includes(word));
  return command && fits(command, argument)
    ? { command, argument }
    : { command: python, argument: line.replace(/^!/, "") };
}

/** `n = 3` and `c + 1` must not move the thread, and `help (x)` is Python's. */
function fits(command: PromptCommand, argument: string): boolean {
  if (!argument) return command.isPythonWhen !== "alone or before an operator";
  if (argument.startsWith("=") || (command.isPythonWhen && OPERATOR.test(argument))) return false;
  return command === help ? !argument.startsWith("(") : command.usage !== undefined;
}
