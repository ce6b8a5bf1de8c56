const FIRST =
  /^((?:\[[^\]]{1,40}\]| {1,40}) (?:DEBUG {3}|INFO {4}|WARNING |ERROR {3}|CRITICAL) )(.*?)( [\w.-]+\.py:\d+)?$/;

/** Joins a message that RichHandler wrapped inside its column. */
export class RichRecords {
  private held: { text: string; column: number; width: number; last: string } | undefined;

  /** The lines to read in place of this one. */
  read(line: string): readonly string[] | undefined {
    const { held } = this;
    const piece = held && line.search(/\S/) === held.column ? line.trim() : undefined;
    if (held && piece && !/^(?:[╭┌│|]|\+-|Traceback)/.test(piece) && held.text.length < 4000) {
      // Only a word longer than the column is broken in the middle.
      held.text += (held.last.length >= held.width && !held.last.includes(" ") ? "" : " ") + piece;
      held.last = piece;
      return [];
    }
    const before = held && this.flush();
    const [, start, message] = (line.length < 500 && FIRST.exec(line)) || [];
    if (start === undefined || message === undefined) return before && [...before, line];
    const last = message.trimEnd();
    this.held = { text: start.trimStart() + last, column: start.length, width: message.length, last };
    return before ?? [];
  }

  flush(): string[] {
    const lines = this.held ? [this.held.text] : [];
    this.held = undefined;
    return lines;
  }
}
