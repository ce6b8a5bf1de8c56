import type { READERS } from "./values.js";

/** All that the command line accepts, as plain data. */
export interface Grammar {
  commands: CommandGrammar[];
  /** The ways to write a target, a line each. */
  targets: string[];
  /** The prompt's command for each operation that has one. */
  promptCommands: Record<string, string>;
}

export interface CommandGrammar {
  name: string;
  usage: string;
  summary: string;
  examples: readonly string[];
  /** The name of the operation that it calls. */
  operation?: string;
  options: OptionGrammar[];
}

export interface OptionGrammar {
  /** The operation's argument that it gives, or its name among the command's own options. */
  name: string;
  isOwn: boolean;
  flags: string;
  help: string;
  /** Unset for a switch and for plain text. */
  reading?: Reading;
}

/** How an option's value is read: by a named reader, or as one of these choices. */
export type Reading = keyof typeof READERS | readonly string[];

export const takesTarget = (usage: string) => usage.includes("[target]");
