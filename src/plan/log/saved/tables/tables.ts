import type { Entry, Stage, StageOutput } from "../entry.js";
import { csv, headlessCsv } from "./csv.js";
import { pastedTable } from "./pasted-table.js";
import type { TableFormat, TableReader } from "./table-format.js";

const FORMATS: readonly TableFormat[] = [pastedTable, csv, headlessCsv];
const SAMPLE = { lines: 500, chars: 1 << 18 };
/** A title or a few sentences may stand above a table. */
const MAX_LINES_ABOVE = 12;
const MAX_HEADER_CHARS = 20_000;

/** Replaces the rows of a log that is a table by their messages. Any other log is passed on as it is. */
export class Tables implements Stage {
  private sample: string[] | undefined = [];
  private chars = 0;
  private table: TableReader | undefined;

  constructor(private readonly output: StageOutput) {}

  push(entry: Entry): void {
    if (this.table) this.table.read(entry.text);
    else if (this.sample === undefined) this.output.push(entry);
    else {
      this.chars += entry.text.length;
      if (this.sample.push(entry.text) >= SAMPLE.lines || this.chars >= SAMPLE.chars) this.recognise();
    }
  }

  async end(): Promise<void> {
    this.recognise();
    await this.table?.end();
  }

  private recognise(): void {
    const lines = this.sample ?? [];
    const sample = lines.join("\n");
    this.sample = undefined;
    for (const [index, text] of lines.entries()) {
      // A traceback's source lines are indented, and can look like a header: `date, message,`.
      const mayStart =
        !this.table &&
        index < MAX_LINES_ABOVE &&
        text.length < MAX_HEADER_CHARS &&
        /^\S/.test(text) &&
        !lines[index - 1]?.includes('File "');
      for (const format of mayStart ? FORMATS : []) this.table ??= format(text, sample, this.output);
      if (!mayStart || !this.table) this.push({ text });
    }
  }
}
