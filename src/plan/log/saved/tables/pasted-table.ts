import { entriesOfRow } from "../row.js";
import { hasQuotedCells, headerOf, type TableFormat } from "./table-format.js";

/** A table that was copied from a page: as Markdown, or with tabs. Nothing is quoted, so the message may hold either. */
export const pastedTable: TableFormat = (header, sample, output) => {
  const separator = header.includes("|") ? "|" : "\t";
  const names = header.split(separator);
  const columns = names.length > 1 && !hasQuotedCells(sample) ? headerOf(names) : undefined;
  if (columns === undefined) return undefined;
  return {
    read(line) {
      if (/^[-|: ]+$/.test(line)) return;
      const cells = line.split(separator);
      const extra = cells.length - names.length;
      if (extra < -1 || cells.length <= columns.message) return output.push({ text: line });
      const message = cells.splice(columns.message, Math.max(1, extra + 1)).join(separator);
      const text = separator === "|" ? message.replace(/^ | $/g, "").replaceAll("\\|", "|") : message;
      const row = cells.map((cell) => cell.trim()).toSpliced(columns.message, 0, text);
      for (const entry of entriesOfRow(row, columns)) output.push(entry);
    },
    end() {},
  };
};
