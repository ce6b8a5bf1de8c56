const FIRST =
  /^((?:\[[^\]]{1,40}\]| {1,40}) (?:DEBUG {3}|INFO {4}|WARNING |ERROR {3}|CRITICAL) )(.*?)( [\w.-]+\.py:\d+)?$/;
/** What starts a line of a plain traceback. Everything else in the column is the rest of a wrapped line. */
const LINE_START =
  /^(?:\s|Traceback |The above exception|During handling|[\w.]*[A-Z]\w*(?:: |:$)|[\w.]*(?:Error|Exception)$)/;
const BOX = /^(?:[╭┌│|]|\+-)/;
const MAX_LINE = 4000;

/** Joins the lines that RichHandler wrapped inside its message column: the message's, and a plain traceback's. */
export class RichRecords {
  private held: { text: string; column: number; width: number; last: string; inTraceback: boolean } | undefined;

  /** The lines to read in place of this one. */
  read(line: string): readonly string[] | undefined {
    const { held } = this;
    const margin = held && line.slice(0, held.column);
    const piece =
      held && margin?.trim() === "" && margin.length === held.column ? line.slice(held.column).trimEnd() : undefined;
    if (held && piece !== undefined && !BOX.test(piece) && held.text.length < MAX_LINE) {
      held.inTraceback ||= piece.startsWith("Traceback ");
      const done = held.inTraceback && LINE_START.test(piece) ? this.lines() : [];
      // Only a word longer than the column is broken in the middle.
      const gap = held.last.length >= held.width && !held.last.includes(" ") ? "" : " ";
      held.text = done.length > 0 ? piece : held.text + gap + piece;
      held.last = piece;
      return done;
    }
    const before = held && this.flush();
    const [, start, message] = (line.length < 500 && FIRST.exec(line)) || [];
    if (start === undefined || message === undefined) return before && [...before, line];
    const last = message.trimEnd();
    this.held = {
      text: start.trimStart() + last,
      column: start.length,
      width: message.length,
      last,
      inTraceback: false,
    };
    return before ?? [];
  }

  flush(): string[] {
    const lines = this.lines();
    this.held = undefined;
    return lines;
  }

  /** A path that exactly fills its last row looks broken, and loses the space after it. */
  private lines(): string[] {
    return this.held ? [this.held.text.replace('",line ', '", line ')] : [];
  }
}
