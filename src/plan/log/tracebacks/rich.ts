import type { TracebackAssembler } from "./assembler.js";
import { CHAIN } from "./cpython.js";
import { type Position, parseExceptionLine, type TracebackFrame } from "./logged-exception.js";

const BOX_TOP = /^(?:[╭┌]─|\+-[- ]).*[╮┐+]$/;
const BOX_BOTTOM = /^(?:[╰└]─|\+--)/;
const BOX_ROW = /^[│|] (.*)[│|]$/;
const HEADING = /^(.+):(\d+) ?in ?([\w<>.]+)$/;
const MAY_BE_TRACEBACK = /│|Traceback|Sub-exception| above/;
const MAX_DEPTH = 6;

/** Reads rich's boxes, which wrap paths at any character and nest for the exceptions of a group. */
export class RichReader {
  private state: "outside" | "frames" | "after" | "member" = "outside";
  private heading = "";
  private last: TracebackFrame | undefined;
  private member: RichReader | undefined;
  /** The column at which the exception's message would continue, if the next line can still be part of it. */
  private messageColumn: number | undefined;

  constructor(
    private readonly assembler: TracebackAssembler,
    private readonly level = 0,
  ) {}

  /** Says whether the line was part of a traceback. */
  read(line: string, at: Position): boolean {
    const { assembler, level } = this;
    if (this.state === "outside" && this.messageColumn === undefined && !MAY_BE_TRACEBACK.test(line)) return false;
    const text = line.slice(0, 2000).trim();
    if (this.state === "member") return this.readMember(text, at);
    if (line.search(/\S/) === this.messageColumn && !BOX_TOP.test(text) && !CHAIN.test(text)) {
      assembler.extendMessage(text);
      return true;
    }
    this.messageColumn = undefined;
    if (BOX_TOP.test(text)) {
      if (text.includes("Sub-exception") && level < MAX_DEPTH) {
        [this.state, this.member] = ["member", new RichReader(assembler, level + 1)];
        return true;
      }
      // The place of a SyntaxError has a box of its own, with no title.
      if (text.includes("Traceback")) assembler.start(at, level);
      else if (this.state !== "after") return false;
      this.state = "frames";
      return true;
    }
    // A log may start inside a box. The bar of the ASCII box is also the margin of an exception group.
    const row = this.state === "frames" || text.startsWith("│") ? BOX_ROW.exec(text)?.[1] : undefined;
    if (row !== undefined && (this.state === "frames" || /^(?:\/|❱| {2,}\d)/.test(row)) && !this.isLoguru(line)) {
      this.state = "frames";
      this.readRow(row, at);
      return true;
    }
    if (this.state === "frames" && BOX_BOTTOM.test(text)) {
      this.endHeading(at);
      this.state = "after";
      return true;
    }
    if (line.startsWith("   ") || level > 0) {
      if (CHAIN.test(text) && !line.includes("|")) {
        assembler.chain(at, level);
        return true;
      }
    }
    const exception = this.state === "after" && parseExceptionLine(text);
    if (!exception) return false;
    assembler.end(at, level, exception);
    if (line.startsWith(" ") || level > 0) this.messageColumn = line.search(/\S/);
    this.state = "outside";
    return true;
  }

  /** loguru draws the values of variables with the same bars as rich's boxes. */
  private isLoguru(line: string): boolean {
    return this.state !== "frames" && (this.assembler.awaitsEnd(this.level) || line.includes("└"));
  }

  private readMember(text: string, at: Position): boolean {
    const row = BOX_ROW.exec(text)?.[1];
    if (row !== undefined) this.member?.read(row, at);
    else if (BOX_BOTTOM.test(text)) this.state = "outside";
    else return false;
    return true;
  }

  private readRow(row: string, at: Position): void {
    const text = row.trim();
    const isSyntaxPlace = /^ \/.*:\d+$/.test(row.trimEnd());
    if (text !== "" && (/^[^\s❱>╭│╰┌└|+]/.test(row) || isSyntaxPlace)) {
      if (/^(?:\/|in \S+:\d)/.test(text) && HEADING.test(this.heading)) this.endHeading(at);
      if (this.heading.length < 2000) this.heading += text;
      return;
    }
    this.endHeading(at);
    const source = /^[❱>] +\d+ (.*)$/.exec(text)?.[1];
    if (source !== undefined && this.last) this.last.source = source.replace(/^[│| ]+/, "");
  }

  private endHeading(at: Position): void {
    const [, file, line, name] = HEADING.exec(this.heading) ?? /^(\/.+):(\d+)$/.exec(this.heading) ?? [];
    if (this.heading !== "") this.last = file === undefined ? undefined : { file, line: Number(line), name };
    if (file !== undefined && this.last) this.assembler.frame(at, this.level, this.last);
    this.heading = "";
  }
}
