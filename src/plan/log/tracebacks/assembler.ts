import { build } from "./build.js";
import { type Frame, type Piece, type Position, parseExceptionLine, type Trace } from "./raised.js";
import { untangle } from "./untangle.js";

/** How many other lines may stand inside one traceback, or inside a message between the links of a chain. */
const PATIENCE = 60;
const MAX_PIECES = 5000;
const MAX_OPEN = 6;
const SHORT_RUN = 20;

/** Builds exceptions from the pieces that the format readers find: chains, groups, and tracebacks that were cut or mixed. */
export class Assembler {
  private pieces: Piece[] = [];
  /** The level of each traceback that has not reached its exception line. */
  private open: number[] = [];
  private isMixed = false;
  private isChained = false;
  /** An exception with no traceback of its own, which the next line may name as a cause. */
  private bare: { type: string; message: string } | undefined;
  private isPastMessage = false;

  constructor(private readonly onTrace: (trace: Trace) => void) {}

  get isBusy(): boolean {
    return this.pieces.length > 0;
  }

  awaitsEnd(level: number): boolean {
    return this.open.includes(level);
  }

  start(at: Position, level: number, headless = false): void {
    // Another worker's traceback may begin between two links of a chain, so a short run is kept a little longer.
    const mayGoOn = this.pieces.length < SHORT_RUN && at.step - (this.pieces.at(-1)?.at.step ?? 0) <= 2;
    const isApart = this.open.length === 0 && level === 0 && !this.isChained && !mayGoOn;
    if (isApart || this.open.length >= MAX_OPEN) this.flush();
    this.isMixed ||= this.awaitsEnd(level);
    this.pieces.push({ kind: "start", at, level, chained: this.isChained, headless });
    this.open.push(level);
    this.isChained = false;
  }

  frame(at: Position, level: number, frame: Frame): void {
    if (this.pieces.length >= MAX_PIECES) this.flush();
    if (!this.awaitsEnd(level)) this.start(at, level, true);
    this.pieces.push({ kind: "frame", at, level, frame });
  }

  end(at: Position, level: number, exception: { type: string; message: string }): void {
    if (this.pieces.length >= MAX_PIECES) this.flush();
    if (!this.awaitsEnd(level)) this.start(at, level);
    this.pieces.push({ kind: "end", at, level, ...exception });
    this.open.splice(this.open.indexOf(level), 1);
    this.bare = undefined;
    this.isPastMessage = false;
  }

  /** More of the last exception's message, which a format wrapped. */
  extendMessage(text: string): void {
    const last = this.pieces.at(-1);
    if (last?.kind === "end" && last.message.length < 500) last.message = `${last.message} ${text}`.trim();
  }

  /** The next traceback was raised from the last one, or while handling it. */
  chain(at: Position, level: number): void {
    if (this.bare && this.open.length === 0) this.end(at, level, this.bare);
    this.isChained = true;
  }

  /** A line that is no part of a traceback. */
  pass(at: Position, text: string): void {
    const last = this.pieces.at(-1);
    if (last === undefined) return;
    if (this.isPastMessage) this.bare = parseExceptionLine(text);
    this.isPastMessage ||= /^\[?(?:\d|(?:DEBUG|INFO|WARNING|ERROR|CRITICAL)\b)/.test(text);
    if (at.step - last.at.step > PATIENCE) this.flush();
  }

  flush(): void {
    const { pieces, isMixed } = this;
    [this.pieces, this.open, this.isMixed, this.isChained, this.bare] = [[], [], false, false, undefined];
    if (pieces.length > 0)
      for (const trace of build(pieces, isMixed ? untangle(pieces) : undefined)) this.onTrace(trace);
  }
}
