import type { Entry } from "../entry.js";

/** How one log service writes JSON. */
export interface ExportFormat {
  /** Keys that such JSON has. A line without any of them is not parsed a second time. */
  keys: readonly string[];
  /** The entries of a whole response or of one item of it. Undefined if the value is neither. */
  read(value: unknown): Entry[] | undefined;
}
