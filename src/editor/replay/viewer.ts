import { readFileSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { decodeSource } from "../../inspect/source/content.js";
import { exceptionStops } from "../../recording/outcomes.js";
import { type Part, partsOf } from "../../recording/parts.js";
import type { Direction, Replay, Stride } from "../../recording/replay.js";
import { REDACTED } from "../../redacted.js";
import { splitLines } from "../../syntax/lines.js";

export const THREAD = 1;

/** One editor's place in a recording. A frame's id is the number of its step. */
export class Viewer {
  step = 1;
  stopsAtExceptions = true;
  /** Lines, by the recording's name for the file. */
  readonly breakpoints = new Map<string, number[]>();
  /** The first steps of the calls that have a breakpoint on their function. */
  entries = new Set<number>();
  /** To be sent after the response. */
  readonly events: [event: string, body: object][] = [];
  readonly files: string[];
  /** The lists of variables that the editor can ask for. A reference is an index here, counted from 1. */
  private readonly opened: Part[][] = [];
  private readonly sources = new Map<string, DebugProtocol.Source>();

  constructor(
    readonly replay: Replay,
    private readonly locate: (file: string) => string,
  ) {
    this.files = [...new Set(replay.file.functions.map(({ file }) => file))];
  }

  stop(step: number, reason: string, description?: string): undefined {
    this.step = step;
    this.opened.length = 0;
    const cause = this.replay.raisesAt(step) ? "exception" : reason;
    this.events.push(["stopped", { reason: cause, description, threadId: THREAD, allThreadsStopped: true }]);
  }

  move(stride: Stride, direction: Direction): undefined {
    return this.arrive(this.replay.move(this.step, stride, direction), "step", direction);
  }

  run(direction: Direction): undefined {
    const exceptions = this.stopsAtExceptions ? exceptionStops(this.replay) : new Set();
    const found = this.replay.seek(this.step, direction, (step) => {
      const { file, line } = this.replay.moment(step);
      const isAtBreakpoint = !this.replay.step(step).kind && this.breakpoints.get(file)?.includes(line);
      return isAtBreakpoint || this.entries.has(step) || exceptions.has(step);
    });
    return this.arrive(found, "breakpoint", direction);
  }

  /** The checkout's file if it still has the recorded lines, and otherwise the recording's own copy. */
  sourceOf(file: string): DebugProtocol.Source {
    const path = this.locate(file);
    const source =
      this.sources.get(file) ??
      (isAbsolute(path) && this.isUnchanged(file, path)
        ? { name: basename(file), path }
        : { name: basename(file), path: file, origin: "as recorded", sourceReference: this.files.indexOf(file) + 1 });
    this.sources.set(file, source);
    return source;
  }

  fileOf({ path = "", sourceReference = 0 }: DebugProtocol.Source): string | undefined {
    const slashed = `/${path.replaceAll("\\", "/")}`;
    return (
      this.files[sourceReference - 1] ??
      this.files.find((file) => this.locate(file) === path) ??
      this.files.find((file) => slashed.endsWith(`/${file}`))
    );
  }

  /** A number by which the editor can ask for these, until the next move. 0 if there are none. */
  reference(parts: Part[]): number {
    return parts.length > 0 ? this.opened.push(parts) : 0;
  }

  variables(reference: number): DebugProtocol.Variable[] {
    return (this.opened[reference - 1] ?? []).map(({ name, value }) => ({
      name,
      value,
      variablesReference: this.reference(partsOf(value)),
    }));
  }

  /** The end is a stop too, so that the user can go back from it. */
  private arrive(step: number | undefined, reason: string, direction: Direction): undefined {
    if (step) return this.stop(step, reason);
    return direction > 0
      ? this.stop(this.replay.length, "step", "End of the recording")
      : this.stop(1, "entry", "Start of the recording");
  }

  /** A recorded line that was masked or cut cannot be compared, and counts as unchanged. */
  private isUnchanged(file: string, path: string): boolean {
    try {
      const lines = splitLines(decodeSource(readFileSync(path)));
      const wasAltered = (text: string) => text.includes(REDACTED) || text.endsWith("...");
      return [...this.replay.linesOf(file)].every(([line, text]) => lines[line - 1] === text || wasAltered(text));
    } catch {
      return false;
    }
  }
}
