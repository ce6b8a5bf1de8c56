import { type ParseError, parse } from "jsonc-parser";
import { PodbreakError } from "../../../errors.js";
import { jsonIn } from "../records/json.js";
import { type Entry, MAX_DOCUMENT_CHARS, type Stage, type StageOutput } from "./entry.js";
import { entriesOfExport, MAY_BE_EXPORT } from "./exports/exports.js";

const STARTS_DOCUMENT = /^\s*(?:[[{]\s*)+(?:"[^"]*"\s*:\s*[[{\s]+)?$|^\s*[[{]\s*[[{"].*[[{,]\s*$/;
const GOES_ON = /^\s*(?:["[\]{},]|(?:-?[\d.]+|true|false|null),?\s*$|$)/;
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;
const MAX_DEPTH = 100;

/** Replaces each JSON export, on one line or on many, by its entries. Any other line is passed on as it is. */
export class JsonDocuments implements Stage {
  private lines: string[] = [];
  private chars = 0;
  private depth = 0;

  constructor(private readonly output: StageOutput) {}

  push(entry: Entry): void {
    const { text, time } = entry;
    if (this.lines.length > 0 && !GOES_ON.test(text)) this.end();
    const mayBeJson = this.lines.length > 0 || (time === undefined && /^\s*(?:\{|\[\s*(?:[[{"\]]|$))/.test(text));
    if (!mayBeJson) this.output.push(entry);
    else if (this.lines.length > 0 || STARTS_DOCUMENT.test(text.length < 2000 ? text : "")) this.hold(text);
    else if (!MAY_BE_EXPORT.test(text)) this.output.push(entry);
    else this.readLine(text);
  }

  end(): void {
    const { lines, depth } = this;
    [this.lines, this.chars, this.depth] = [[], 0, 0];
    if (lines.length === 0) return;
    // What people paste is often cut short, and this parser keeps all that came before a fault.
    const faults: ParseError[] = [];
    const entries =
      depth > MAX_DEPTH
        ? undefined
        : entriesOfExport(parse(lines.join("\n").replace(/,\s*$/, ""), faults, { allowTrailingComma: true }));
    if (entries && faults.length > 0)
      this.output.note("The JSON is cut short or malformed, so entries may be missing.");
    for (const entry of entries ?? lines.map((text) => ({ text }))) this.output.push(entry);
  }

  private readLine(text: string): void {
    const value = jsonIn(text);
    if (value === undefined) this.hold(text);
    else for (const entry of entriesOfExport(value) ?? [{ text }]) this.output.push(entry);
  }

  private hold(text: string): void {
    this.lines.push(text);
    this.chars += text.length;
    if (this.chars > MAX_DOCUMENT_CHARS) {
      throw new PodbreakError(
        "LIMIT_EXCEEDED",
        `The log holds a JSON document of over ${MAX_DOCUMENT_CHARS >> 20} MiB.`,
        {
          hint: "Export a shorter time, or one entry on each line, which has no limit: `jq -c '.[]'` does that to a list.",
        },
      );
    }
    for (const [bracket] of text.replace(STRING, "").matchAll(/[[\]{}]/g)) {
      this.depth += "[{".includes(bracket) ? 1 : -1;
      if (this.depth > MAX_DEPTH) break;
    }
    if (this.depth <= 0 || this.depth > MAX_DEPTH) this.end();
  }
}
