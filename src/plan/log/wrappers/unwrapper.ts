import { ansi } from "./ansi.js";
import { columns } from "./columns.js";
import { compose } from "./compose.js";
import { cri } from "./cri.js";
import { jsonFile } from "./json-file.js";
import { kubectl } from "./kubectl.js";
import { syslog } from "./syslog.js";
import { timestamp } from "./timestamp.js";
import type { WrappedLine, Wrapper } from "./wrapper.js";

const WRAPPERS: readonly Wrapper[] = [ansi, jsonFile, cri, columns, timestamp, kubectl, syslog, compose];
const MAX_LINE_CHARS = 1 << 20;
const MAX_LAYERS = 8;
const MAX_UNFINISHED = 64;

/** Takes off what runtimes and terminals put around a line, in any order, and joins the lines that they split. */
export class Unwrapper {
  /** How many lines were longer than MAX_LINE_CHARS. */
  cutLines = 0;
  private readonly unfinished = new Map<string, WrappedLine>();

  constructor(private readonly onLine: (line: WrappedLine) => void) {}

  push(line: WrappedLine): void {
    const isCut = line.text.length > MAX_LINE_CHARS;
    if (isCut) this.cutLines++;
    line.text = withoutReturn(isCut ? line.text.slice(0, MAX_LINE_CHARS) : line.text);
    // A log that was copied from a web page has no-break spaces.
    if (line.text.includes("\u00a0")) line.text = line.text.replaceAll("\u00a0", " ");
    for (let layer = 0; layer < MAX_LAYERS && unwrapOnce(line); layer++) {
      if (line.stream === undefined) continue;
      if (!this.join(line)) return;
      line.text = withoutReturn(line.text);
    }
    this.onLine(line);
  }

  end(): void {
    const lines = [...this.unfinished.values()];
    this.unfinished.clear();
    for (const { text, origin, time } of lines) this.push({ text, origin, time });
  }

  /** Joins a part of a line to the earlier parts from its stream. Returns whether the line is now whole. */
  private join(line: WrappedLine): boolean {
    const key = `${line.stream} ${line.origin}`;
    const start = this.unfinished.get(key)?.text;
    if (start !== undefined) line.text = start.length > MAX_LINE_CHARS ? start : start + line.text;
    if (line.partial && (start !== undefined || this.unfinished.size < MAX_UNFINISHED)) {
      this.unfinished.set(key, line);
      return false;
    }
    this.unfinished.delete(key);
    if (line.text.length > MAX_LINE_CHARS) this.cutLines++;
    line.text = line.text.slice(0, MAX_LINE_CHARS);
    line.stream = undefined;
    return true;
  }
}

/** Unwraps a line in place, without joining it to others. */
export function unwrapped(line: WrappedLine): WrappedLine {
  for (let layer = 0; layer < MAX_LAYERS && unwrapOnce(line); layer++);
  return line;
}

function unwrapOnce(line: WrappedLine): boolean {
  // Most of a traceback is indented, and no prefix is.
  if (line.text.startsWith(" ")) return ansi(line);
  for (const unwrap of WRAPPERS) if (unwrap(line)) return true;
  return false;
}

/** A TTY adds one carriage return, and saving on Windows may add another. */
function withoutReturn(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\r") end--;
  return text.slice(text[0] === "\ufeff" ? 1 : 0, end);
}
