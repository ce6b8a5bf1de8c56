import { PLAIN_NAMES, type Vocabulary } from "../hints.js";
import { TOOLS } from "../operations/catalogue.js";
import type { Operation } from "../toolkit/operation.js";

export const toolName = ({ name }: Operation) => `debugpy_${name}`;

/** Words for a caller that passes arguments by name. `nameOf` gives that caller's name for a tool. */
export function namingTools(nameOf: (tool: Operation) => string): Vocabulary {
  return {
    ...PLAIN_NAMES,
    operation(name, argument, value) {
      const tool = TOOLS.find((each) => each.name === name);
      if (!tool || (argument && !(argument in tool.input.shape))) return undefined;
      return [nameOf(tool), argument && `with ${argument}`, value && `"${value}"`].filter(Boolean).join(" ");
    },
  };
}

/** A setting is given with its flag too, since an agent may have to ask the user to pass that. */
export const MCP_WORDS: Vocabulary = { ...namingTools(toolName), setting: (name, flag) => `${name} (${flag})` };
