import { PLAIN_NAMES, sentencesOf, type Vocabulary } from "../hints.js";
import { TOOLS } from "../operations/catalogue.js";
import type { Operation, Settings } from "../toolkit/operation.js";
import type { Toolkit } from "../toolkit/toolkit.js";

export const toolName = ({ name }: Operation) => `debugpy_${name}`;

type Offering = Pick<Toolkit, "offers">;

/** Words for a caller that passes arguments by name. `nameOf` gives that caller's name for a tool, if it has the tool. */
export function namingTools(nameOf: (tool: Operation, argument: string) => string | undefined): Vocabulary {
  return {
    ...PLAIN_NAMES,
    operation(name, argument, value) {
      const tool = TOOLS.find((each) => each.name === name);
      const own = tool && (!argument || argument in tool.input.shape) ? nameOf(tool, argument) : undefined;
      return own && [own, argument && `with ${argument}`, value && `"${value}"`].filter(Boolean).join(" ");
    },
  };
}

/** A setting is given with its flag too, since an agent may have to ask the user to pass that. */
export function mcpWords(offers: Offering["offers"], { allowHelper }: Settings): Vocabulary {
  return {
    ...namingTools((tool, argument) => (offers(tool, { [argument]: true }) ? toolName(tool) : undefined)),
    setting: (name, flag) =>
      name === "allow_helper" && allowHelper === false
        ? `${flag} to the server, in place of --no-allow-helper`
        : `${name} (${flag})`,
  };
}

/** Whether every tool that the text names is listed. */
export function namesOnlyListed(text: string, toolkit: Offering): boolean {
  const names = new Set(text.match(/\bdebugpy_\w+/g));
  return TOOLS.every((tool) => !names.has(toolName(tool)) || toolkit.offers(tool));
}

/** The text without the sentences that name a tool which is not listed. */
export function sentencesFor(text: string, toolkit: Offering): string {
  return sentencesOf(text)
    .filter((sentence) => namesOnlyListed(sentence, toolkit))
    .join(" ");
}
