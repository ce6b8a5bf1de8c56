import { PodbreakError } from "../../errors.js";
import { listContainers } from "../../operations/list-containers.js";
import { defineCommand } from "../command.js";
import { buildProgram } from "../program.js";
import type { Shell } from "../shell.js";

const LISTING_S = 3;

/** Each script passes the words so far back to podbreak, and falls back to file names. */
const SCRIPTS = new Map([
  [
    "bash",
    `_podbreak() {
  local IFS=$'\\n'
  COMPREPLY=($(podbreak completion bash -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _podbreak podbreak`,
  ],
  [
    "zsh",
    `_podbreak() {
  local -a found
  found=(\${(f)"$(podbreak completion zsh -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  (( $#found )) && compadd -a found || _files
}
compdef _podbreak podbreak`,
  ],
  [
    "fish",
    `complete -c podbreak -a '(podbreak completion fish -- (commandline -opc)[2..] (commandline -ct | string collect -a) 2>/dev/null)'`,
  ],
]);

export const command = defineCommand({
  line: {
    usage: "completion <shell> [words...]",
    summary: "Print the completion script for bash, zsh or fish; with words, what can follow them",
    examples: ["completion bash >> ~/.bashrc", "completion fish > ~/.config/fish/completions/podbreak.fish"],
  },

  async run(shell, { words: [name = "", ...words] }) {
    const script = SCRIPTS.get(name);
    if (!script) {
      throw new PodbreakError("INVALID_ARGUMENT", `There is no completion for ${name}.`, {
        hint: `Choose ${[...SCRIPTS.keys()].join(", ")}.`,
      });
    }
    const typed = words.pop();
    if (typed === undefined) return shell.terminal.print(script);
    for (const word of await candidates(shell, words, typed)) if (word.startsWith(typed)) shell.terminal.print(word);
  },
});

async function candidates(shell: Shell, earlier: string[], typed: string): Promise<string[]> {
  const program = buildProgram(shell.grammar);
  const command = program.commands.find((each) => earlier.includes(each.name()));
  const options = [...(command?.options ?? []), ...program.options];
  const valued = (word?: string) =>
    options.find(({ long, short, required }) => required && word && [long, short].includes(word));
  const awaitsValue = valued(earlier.at(-1));
  if (awaitsValue) return awaitsValue.argChoices ?? [];
  if (typed.startsWith("-")) return options.flatMap(({ long }) => long ?? []);
  if (!command) return program.commands.map((each) => each.name());
  if (command.name() === "completion") return [...SCRIPTS.keys()];

  const given = earlier.filter((word, index) => !word.startsWith("-") && !valued(earlier[index - 1]));
  if (command.registeredArguments[given.length - 1]?.name() !== "target") return [];
  const flagValue = (long: string) => earlier.find((_, index) => valued(earlier[index - 1])?.long === long);
  const scope = { namespace: flagValue("--namespace"), context: flagValue("--context") };
  const listed = await shell.call(listContainers, scope, { timeout: LISTING_S });
  const targets = listed.ok ? listed.containers.map(({ target }) => target) : [];
  return [...new Set(targets.flatMap((target) => [target, target.replace(/^compose\/[^/]+\//, "compose/")]))];
}
