const RECORD_START =
  /^((?:\[[^\]]{1,40}\]| {1,40}) (?:DEBUG {3}|INFO {4}|WARNING |ERROR {3}|CRITICAL) )(.*?)( [\w.-]+\.py:\d+)?$/;
/** What starts a line of a plain traceback. Everything else in the column is the rest of a wrapped line. */
const LINE_START =
  /^(?:\s|Traceback |The above exception|During handling|[\w.]*[A-Z]\w*(?:: |:$)|[\w.]*(?:Error|Exception)$)/;
const BOX = /^(?:[╭┌│|]|\+-)/;
const MAX_LINE = 4000;

/** Joins the lines that RichHandler wrapped inside its message column: the message's, and a plain traceback's. */
export class RichRecords {
  private pending: { text: string; column: number; width: number; last: string; inTraceback: boolean } | undefined;

  /**
   * Returns the lines to read in place of this one: none while a record is incomplete. Undefined leaves it as it is.
   */
  read(line: string): readonly string[] | undefined {
    const { pending } = this;
    const margin = pending && line.slice(0, pending.column);
    const piece =
      pending && margin?.trim() === "" && margin.length === pending.column
        ? line.slice(pending.column).trimEnd()
        : undefined;
    if (pending && piece !== undefined && !BOX.test(piece) && pending.text.length < MAX_LINE) {
      pending.inTraceback ||= piece.startsWith("Traceback ");
      const done = pending.inTraceback && LINE_START.test(piece) ? this.lines() : [];
      // Only a word longer than the column is broken in the middle.
      const gap = pending.last.length >= pending.width && !pending.last.includes(" ") ? "" : " ";
      pending.text = done.length > 0 ? piece : pending.text + gap + piece;
      pending.last = piece;
      return done;
    }
    const before = pending && this.flush();
    const [, start, message] = (line.length < 500 && RECORD_START.exec(line)) || [];
    if (start === undefined || message === undefined) return before && [...before, line];
    const last = message.trimEnd();
    this.pending = {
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
    this.pending = undefined;
    return lines;
  }

  /** A path that exactly fills a row is taken for a split word and joined with no space, which is put back here. */
  private lines(): string[] {
    return this.pending ? [this.pending.text.replace('",line ', '", line ')] : [];
  }
}
