import type { Entry, Stage, StageOutput } from "./entry.js";

const AFTER_TRACEBACK_LINE = /(?:call last\):|", line \d+, in [\w<>.]+)((\t| \|).*)$/;

/** Drops the columns that follow the text in a table with no header. A traceback's line shows how many there are. */
export class TrailingColumns implements Stage {
  private columns: { separator: string; count: number } | undefined;

  constructor(private readonly output: StageOutput) {}

  push(entry: Entry): void {
    const mayHaveColumns = entry.text.length < 1000 && (entry.text.includes("\t") || entry.text.includes(" | "));
    const [, rest = "", separator] = (mayHaveColumns && AFTER_TRACEBACK_LINE.exec(entry.text)) || [];
    // More frames after it mean a flattened traceback, and a last bar alone is a table's border.
    if (separator && !/File "|^ \|$/.test(rest)) this.columns = { separator, count: rest.split(separator).length - 1 };
    if (this.columns) {
      const cells = entry.text.split(this.columns.separator);
      if (cells.length > this.columns.count)
        entry.text = cells.slice(0, -this.columns.count).join(this.columns.separator);
      else this.columns = undefined;
    }
    this.output.push(entry);
  }

  end(): void {}
}
