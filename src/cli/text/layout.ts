import { isAbsolute, relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import textTable from "text-table";

export function table(rows: string[][]): string {
  return textTable(rows, { hsep: "   ", stringLength: (cell) => stripVTControlCharacters(cell).length });
}

export function indent(text: string, by = "  "): string {
  return text.replace(/^(?=.)/gm, by);
}

/** A path as it is shortest to type here. */
export function shortPath(path: string): string {
  const below = isAbsolute(path) ? relative(process.cwd(), path) : path;
  return below.startsWith("..") || process.cwd() === "/" ? path : below || ".";
}

export function seconds(amount: number): string {
  return amount >= 120 ? `${Math.round(amount / 60)} min` : `${amount} s`;
}
