import type { Vocabulary } from "../hints.js";
import { type CommandGrammar, type Grammar, takesTarget } from "./grammar/shapes.js";

function flagOf(command: CommandGrammar | undefined, argument: string): string | undefined {
  return command?.options.find(({ name }) => name === argument)?.flags.match(/--[\w-]+/)?.[0];
}

/** Words for a person at a terminal: commands and flags. `current` is the command that is running. */
export function terminalWords({ commands, promptCommands }: Grammar, current?: CommandGrammar): Vocabulary {
  return {
    operation(name, argument, value) {
      // `stream_logs` is the terminal's form of `logs`, so a command may share a tool's name but not its operation.
      const command = commands.find((each) => each.operation === name || each.name === name);
      if (!command) return promptCommands[name] && `\`${promptCommands[name]}\``;
      const words = ["podbreak", command.name, argument && flagOf(command, argument), value];
      return `\`${words.filter(Boolean).join(" ")}\``;
    },
    argument(name) {
      if (name === "container" && takesTarget(current?.usage ?? "")) return "the target";
      return [current, ...commands].map((command) => flagOf(command, name)).find(Boolean) ?? name;
    },
    setting: (_, flag) => flag,
    usage: () => `See \`podbreak ${current ? `${current.name} ` : ""}--help\`.`,
  };
}
