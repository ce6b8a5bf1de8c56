import { finished } from "node:stream/promises";
import { Parser } from "csv-parse";
import { parse } from "csv-parse/sync";
import { messageOf } from "../../../../errors.js";
import { instantIn, readableTime } from "../../times.js";
import type { StageOutput } from "../entry.js";
import { type Columns, entriesOfRow } from "../row.js";
import { hasQuotedCells, headerOf, type TableFormat, type TableReader } from "./table-format.js";

const DELIMITERS = [",", ";", "\t"];
const LENIENT = { relax_quotes: true, relax_column_count: true, record_delimiter: "\n" };
const MAX_ROW_BYTES = 8 << 20;

/** CSV under a header that names the message's column. */
export const csv: TableFormat = (line, sample, output) => {
  for (const delimiter of DELIMITERS) {
    const [cells = []] = parse(line, { ...LENIENT, delimiter, skip_records_with_error: true });
    const columns = cells.length > 1 || hasQuotedCells(sample) ? headerOf(cells) : undefined;
    if (columns) return rowsOf(delimiter, columns, output);
  }
  return undefined;
};

/** Rows that were copied without their header: a time first, and the message last. */
export const headlessCsv: TableFormat = (line, sample, output) => {
  const [, time = "", delimiter = ","] = /^"?([^",;\t]+)"?([,;\t])(?!\d{3} )/.exec(line) ?? [];
  if (!hasQuotedCells(sample) || !instantIn(readableTime(time))) return undefined;
  const [cells = []] = parse(sample.slice(sample.indexOf(line)), {
    ...LENIENT,
    delimiter,
    to: 1,
    skip_records_with_error: true,
  });
  const reader = rowsOf(
    delimiter,
    { names: cells.map(() => ""), time: 0, message: cells.length - 1, origin: -1 },
    output,
  );
  reader.read(line);
  return reader;
};

function rowsOf(delimiter: string, columns: Columns, output: StageOutput): TableReader {
  const onRow = (cells: string[]) => {
    // Some viewers do not quote the message, which then spills into further cells.
    const spilt = cells.splice(columns.message, Math.max(1, cells.length - columns.names.length + 1));
    cells.splice(columns.message, 0, spilt.join(delimiter));
    for (const entry of entriesOfRow(cells, columns)) output.push(entry);
    return null;
  };
  const parser = new Parser({
    ...LENIENT,
    delimiter,
    skip_empty_lines: true,
    max_record_size: MAX_ROW_BYTES,
    on_record: onRow,
  });
  const done = finished(parser.resume()).catch((error: unknown) =>
    output.note(`The CSV is cut short or malformed, and the rest of it was not read: ${messageOf(error)}`),
  );
  return {
    read: (line) => void (parser.writable && parser.write(`${line}\n`)),
    end() {
      parser.end();
      return done;
    },
  };
}
