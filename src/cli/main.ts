import { type Command, CommanderError } from "commander";
import { PodbreakError } from "../errors.js";
import { COMMANDS } from "./commands/index.js";
import { EXIT } from "./exit.js";
import { GRAMMAR } from "./grammar/derive.js";
import type { CommandGrammar } from "./grammar/shapes.js";
import { buildProgram } from "./program.js";

/** Runs one command line, and returns the exit status. Only the chosen command's code is loaded. */
export async function main(argv: string[]): Promise<number> {
  let status: number = EXIT.ok;
  let current: Command | undefined;
  const program = buildProgram(GRAMMAR, async (command, flags, given) => {
    const { Shell } = await import("./shell.js");
    status = await Shell.run({ grammar: GRAMMAR, command, flags }, async (shell) =>
      (await load(command)).run(shell, given),
    );
  });
  program.hook("preSubcommand", (_, command) => {
    current = command;
  });
  try {
    await program.parseAsync(argv, { from: "user" });
    return status;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return EXIT.ok;
    if (error.code === "commander.help") return EXIT.usage; // no command was given, and the help has been printed
    const { Shell } = await import("./shell.js");
    // Parsing may have stopped before it came to -o.
    const asked = /(?:^|\0)(?:-o|--output)[\0=]?(json|yaml)(?:\0|$)/.exec(argv.join("\0"))?.[1];
    const output = asked === "json" || asked === "yaml" ? asked : "text";
    return Shell.run({ grammar: GRAMMAR, flags: { output } }, async () => {
      throw usageError(error, current ?? program);
    });
  }
}

async function load({ name, operation }: CommandGrammar) {
  const written = await COMMANDS[name]?.();
  return written?.command ?? (await import("./commands/plain.js")).plainCommand(operation);
}

function usageError({ code, message }: CommanderError, command: Command): PodbreakError {
  const [problem = "", suggestion = ""] = message.replace(/^error: /, "").split("\n");
  const name = command.parent ? `podbreak ${command.name()}` : "podbreak";
  const options = [...command.options, ...(command.parent?.options ?? [])].map(({ long }) => long);
  const valid = {
    "commander.unknownOption": `The options of ${name} are ${options.join(", ")}.`,
    "commander.unknownCommand": `The commands are ${command.commands.map((each) => each.name()).join(", ")}.`,
  }[code];
  return new PodbreakError(
    "INVALID_ARGUMENT",
    `${problem.charAt(0).toUpperCase()}${problem.slice(1).replace(/\.?$/, ".")}`,
    {
      hint: `${suggestion.replace(/^\(|\)$/g, "")} ${valid ?? `See \`${name} --help\`.`}`.trim(),
    },
  );
}
