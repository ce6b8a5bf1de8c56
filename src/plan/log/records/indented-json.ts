const MAX_RECORD_CHARS = 1 << 20;

/** Joins a record that is indented over many lines, as OpenTelemetry's console exporters print it. */
export class IndentedJson {
  private lines: string[] = [];
  private size = 0;

  /**
   * Returns the lines to read in place of this one: none while a record is incomplete. Undefined leaves it as it is.
   */
  read(text: string): readonly string[] | undefined {
    if (this.lines.length === 0 && text !== "{") return undefined;
    if (this.lines.length > 0 && text !== "}" && (!/^[ "\]}{]/.test(text) || this.size > MAX_RECORD_CHARS))
      return [...this.flush(), text];
    this.lines.push(text);
    this.size += text.length;
    return text === "}" ? [this.flush().join("")] : [];
  }

  flush(): string[] {
    this.size = 0;
    return this.lines.splice(0);
  }
}
