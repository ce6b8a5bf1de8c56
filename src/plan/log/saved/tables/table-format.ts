import type { StageOutput } from "../entry.js";
import { type Columns, columnsOf } from "../row.js";

/** Reads the lines of a table that follow its header. */
export interface TableReader {
  read(line: string): void;
  end(): void | Promise<void>;
}

/** Opens a reader if `line` starts a table of this format. `sample` is the start of the log. */
export type TableFormat = (line: string, sample: string, output: StageOutput) => TableReader | undefined;

/** The columns that these cells name, if they are the header of a log. */
export function headerOf(cells: readonly string[]): Columns | undefined {
  const names = cells.map((cell) => cell.trim());
  const columns = columnsOf(names);
  const areNames = names.every((name) => /^(?:[@_a-z][\w@./ ()-]{0,100})?$/i.test(name));
  // A line of prose can have one such word between commas, but hardly a time's name too, or only single words.
  const isHeader = columns.time >= 0 || names.every((name) => !name.includes(" "));
  return areNames && isHeader && columns.message >= 0 ? columns : undefined;
}

/** Whether a frame's quotes are doubled, as they are in a quoted cell. */
export function hasQuotedCells(sample: string): boolean {
  return /File ""[^"]+"", line \d|""(?:GET|POST|PUT|PATCH|DELETE) \/|"\{""/.test(sample);
}
