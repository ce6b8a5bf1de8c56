import { isAbsolute, relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import textTable from "text-table";

export function table(rows: string[][]): string {
  return textTable(rows, { hsep: "   ", stringLength: (cell) => stripVTControlCharacters(cell).length });
}

/** A prompt's help: each command's names, usage and summary. */
export function commandsTable(
  commands: readonly { names: readonly string[]; usage?: string; summary: string }[],
): string {
  return table(
    commands.map(({ names, usage = "", summary }) => [`${names.toReversed().join(", ")} ${usage}`, summary]),
  );
}

export function indent(text: string, by = "  "): string {
  return text.replace(/^(?=.)/gm, by);
}

/** The path relative to the working directory if it is inside that, and otherwise as it is. */
export function shortPath(path: string): string {
  const below = isAbsolute(path) ? relative(process.cwd(), path) : path;
  return below.startsWith("..") || process.cwd() === "/" ? path : below || ".";
}

export function seconds(amount: number): string {
  return amount >= 120 ? `${Math.round(amount / 60)} min` : `${amount} s`;
}
