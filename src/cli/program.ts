import { Command, InvalidArgumentError, Option } from "commander";
import { packageVersion } from "../package-files.js";
import type { Given } from "./command.js";
import { addGlobalOptions, type GlobalFlags } from "./grammar/global.js";
import { type CommandGrammar, type Grammar, type OptionGrammar, takesTarget } from "./grammar/shapes.js";
import { READERS } from "./grammar/values.js";

type Start = (command: CommandGrammar, flags: GlobalFlags, given: Given) => Promise<void>;

const section = (title: string, lines: readonly string[]) => `\n${title}:\n  ${lines.join("\n  ")}`;

/** The parser of the whole command line. It imports no command, so that help comes at once. */
export function buildProgram({ commands, targets }: Grammar, start: Start = async () => {}): Command {
  const program = new Command("podbreak")
    .description("Debug the Python service that is already running in a container, as it is.")
    .version(packageVersion(), "--version")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError() {} })
    .addHelpText("after", section("Targets", targets))
    .exitOverride();
  addGlobalOptions(program);
  for (const grammar of commands) addCommand(program, grammar, start);
  return program;
}

function addCommand(program: Command, grammar: CommandGrammar, start: Start): void {
  const command = program.command(grammar.usage).description(grammar.summary);
  if (takesTarget(grammar.usage)) {
    command.option("-l, --selector <labels>", "the pods with these labels, instead of a target");
  }
  const options = grammar.options.map((each) => ({ ...each, option: optionOf(each) }));
  for (const { option } of options) command.addOption(option);
  const examples = grammar.examples.map((example) => `podbreak ${example}`);
  command.addHelpText("after", section("Examples", examples));

  // commander makes `--no-NAME` true by default, but an operation has its own default.
  const givenFor = (name: string, own: boolean) =>
    own || command.getOptionValueSource(name) !== "default" ? command.getOptionValue(name) : undefined;
  const valuesOf = (own: boolean) =>
    Object.fromEntries(
      options
        .filter(({ isOwn }) => isOwn === own)
        .map(({ name, option }) => [name, givenFor(option.attributeName(), own)]),
    );
  command.action(() =>
    start(grammar, command.optsWithGlobals(), { input: valuesOf(false), own: valuesOf(true), words: command.args }),
  );
}

function optionOf({ flags, help, reading }: OptionGrammar): Option {
  const option = new Option(flags, help);
  if (typeof reading !== "string") return reading ? option.choices(reading) : option;
  const read: (text: string, earlier: never) => unknown = READERS[reading];
  return option.argParser((text, earlier) => {
    try {
      // `earlier` is what the same reader returned the last time.
      return read(text, earlier as never);
    } catch (error) {
      // An option whose value may be left out takes the next word, whatever that is.
      if (option.optional && error instanceof InvalidArgumentError) {
        error.message += ` A target goes before ${option.long}.`;
      }
      throw error;
    }
  });
}
