import { withoutAnsi } from "../wrappers/ansi.js";
import type { Entry, Stage, StageOutput } from "./entry.js";

/** Line ends that no program writes a comma after. */
const ADDED_COMMA = /(?:call (?:last|first)\):|, line \d+(?:,? in [\w<>.]+)?|[╮│^,]|\.py:\d+|^[{[]) *,$/;

/**
 * Some viewers copy a log with a comma after each line. The commas are removed only until a line has none, since source
 * lines have commas of their own.
 */
export class TrailingCommas implements Stage {
  private isInRun = true;

  constructor(private readonly output: StageOutput) {}

  push(entry: Entry): void {
    const { text } = entry;
    if (!text.endsWith(",")) this.isInRun &&= text === "";
    else this.isInRun ||= ADDED_COMMA.test(withoutAnsi(text.slice(-200)));
    if (this.isInRun) entry.text = text.slice(0, -1);
    this.output.push(entry);
  }

  end(): void {}
}
