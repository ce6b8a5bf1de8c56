import { misuse, type Prompt, type PromptCommand } from "../prompt.js";

/** The line with an alias at its start replaced. As in pdb, `%1` is its first argument and `%*` is all of them. */
export function expanded({ aliases }: Prompt, line: string): string {
  const [name = "", ...words] = line.split(/\s+/);
  const text = aliases.get(name);
  return text?.replace(/%([1-9*])/g, (_, at) => (at === "*" ? words.join(" ") : (words[at - 1] ?? ""))) ?? line;
}

export const aliases: PromptCommand[] = [
  {
    names: ["alias"],
    usage: "[NAME [LINE]]",
    summary: "make NAME stand for a line, in which %1 and %* are its arguments; or list them",
    isPythonWhen: "before an operator",
    async run(prompt, argument) {
      const [name = "", line] = argument.split(/\s+(.*)/s);
      if (line) return prompt.aliases.set(name, line);
      const shown = [...prompt.aliases].filter(([each]) => !name || each === name);
      return prompt.say(shown.map(([each, text]) => `${each} = ${text}`).join("\n") || "There is no such alias.");
    },
  },
  {
    names: ["unalias"],
    usage: "NAME",
    summary: "remove an alias",
    async run(prompt, name) {
      if (!prompt.aliases.delete(name)) throw misuse(`There is no alias ${name}.`, "`alias` lists them.");
    },
  },
];
