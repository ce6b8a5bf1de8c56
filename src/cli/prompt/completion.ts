import { complete } from "../../operations/complete.js";
import { printable } from "../printable.js";
import { COMMANDS } from "./commands/index.js";
import type { Prompt } from "./prompt.js";

/** What Tab offers: commands at the start of a line, and at a stop the frame's names and their attributes. */
export async function completionsOf(prompt: Prompt, line: string): Promise<[string[], string]> {
  const word = /[\p{L}\p{N}_]*$/u.exec(line)?.[0] ?? "";
  const commands = word === line ? COMMANDS.flatMap(({ names: [name] }) => (name?.startsWith(word) ? name : [])) : [];
  const found =
    line && prompt.stop ? await prompt.shell.call(complete, { text: line, frame_id: prompt.frame?.id }) : undefined;
  for (const note of found?.notes ?? []) prompt.shell.terminal.note(printable(note));
  return [[...new Set([...commands, ...(found?.ok ? printable(found.names) : [])])], word];
}
