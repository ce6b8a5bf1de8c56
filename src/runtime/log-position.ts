import type { LogLine } from "./instance.js";

/** Stdout and stderr are stamped apart, so a line can be a little older than the one before it. */
const OVERLAP_MS = 1000;

/**
 * How far a log has been read. Time alone cannot say, since lines share stamps and runtimes round `since`. But a log
 * has the same order at each reading, so a new reading starts a little early and skips through the last line read.
 */
export class LogPosition {
  /** The latest lines, which all have one stamp. */
  private latest: LogLine[] = [];
  private newest = "";

  get last(): LogLine | undefined {
    return this.latest.at(-1);
  }

  /** Where a new reading starts. Undefined until a line has been read. */
  get since(): Date | undefined {
    const time = this.last?.time;
    return time === undefined ? undefined : new Date(Date.parse(time) - OVERLAP_MS);
  }

  advance(line: LogLine): void {
    if (line.time === undefined) return;
    if (line.time === this.last?.time) this.latest.push(line);
    else this.latest = [line];
    if (line.time > this.newest) this.newest = line.time;
  }

  /** For one new reading: tells of each line in turn whether it is new. `onGap` is called if the last line read is gone. */
  newLines(onGap: () => void): (line: LogLine) => boolean {
    const { last, newest } = this;
    let toSkip = this.latest.filter((line) => isSameLine(line, last)).length;
    return (line) => {
      if (toSkip === 0) return true;
      if (isSameLine(line, last)) toSkip--;
      if ((line.time ?? "") <= newest) return false;
      toSkip = 0;
      onGap();
      return true;
    };
  }
}

export function isSameLine(a: LogLine | undefined, b: LogLine | undefined): boolean {
  return a?.time === b?.time && a?.text === b?.text;
}

export const gapIn = (name: string) =>
  `Lines of ${name} may be missing here: the place where reading stopped cannot be found in its log.`;
