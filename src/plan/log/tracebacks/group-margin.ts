const MARGIN = /^( *)(?:[|+](?: |$)|(\+-[-+]))/;
const MAX_DEPTH = 12;

export interface Margin {
  width: number;
  /** The depth in exception groups. */
  level: number;
  /** Set for a line of dashes, which comes before each member and after the last. */
  rule?: "member" | "end";
}

/** Reads the bars and rules that CPython draws at the left of an exception group. */
export class GroupMargin {
  /** Whether any margin has been read since the last reset. */
  isSeen = false;
  private isIndented = false;
  /** The indentation of the outermost group. */
  private base = 2;
  /** The number of the current member of each open group. It gives the level where the indentation is lost. */
  private members: number[] = [];

  reset(): void {
    this.base = 2;
    this.isSeen = this.isIndented = false;
    if (this.members.length > 0) this.members = [];
  }

  read(text: string): Margin | undefined {
    const [margin, spaces = "", dashes] = MARGIN.exec(text) ?? [];
    if (margin === undefined) return undefined;
    const indent = spaces.length;
    if (text.startsWith("+ Exception Group", indent)) [this.base, this.members] = [indent, []];
    const number = dashes ? Number(/\d+/.exec(text)?.[0] ?? 0) : undefined;
    if (number !== undefined) this.count(number, dashes === "+-+");
    const steps = Math.max(0, (indent - this.base) >> 1);
    this.isSeen = true;
    this.isIndented ||= steps > 0;
    const level = Math.min(MAX_DEPTH, this.isIndented ? steps : this.members.length);
    return { width: margin.length, level, rule: number === undefined ? undefined : number > 0 ? "member" : "end" };
  }

  private count(number: number, opensGroup: boolean): void {
    // Groups that end together share one closing rule.
    while (!opensGroup && number > 1 && this.members.length > 1 && this.members.at(-1) !== number - 1)
      this.members.pop();
    if (!opensGroup) this.members.pop();
    if (number > 0 && this.members.length < MAX_DEPTH) this.members.push(number);
  }
}
