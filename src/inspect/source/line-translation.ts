import { diffArrays } from "diff";

/** Past this many changed lines, a diff takes seconds. Only the lines that are unique on both sides are paired then. */
const MAX_EDITS = 2000;

/**
 * Pairs the lines of two versions of a file. Indentation is ignored: a statement moved into a block is the same one.
 */
export class LineTranslation {
  private readonly remoteOf = new Map<number, number>();
  private readonly localOf = new Map<number, number>();
  private readonly localLength: number;

  /** Where the other version has no text, `other` gives the remote line of each local one. */
  constructor(localLines: readonly string[], other: readonly string[] | Map<number, number>) {
    this.localLength = localLines.length;
    if (other instanceof Map) {
      for (const [local, remote] of other) this.pair(local, remote);
      return;
    }
    const local = localLines.map((line) => line.trim());
    const remote = other.map((line) => line.trim());
    let [localLine, remoteLine] = [1, 1];
    for (const { added, removed, count } of diffArrays(remote, local, { maxEditLength: MAX_EDITS }) ?? []) {
      if (!added && !removed) for (let i = 0; i < count; i++) this.pair(localLine + i, remoteLine + i);
      if (!removed) localLine += count;
      if (!added) remoteLine += count;
    }
    this.pairMoved(local, remote);
  }

  /** Undefined for a line that was added or changed locally. */
  toRemote(line: number): number | undefined {
    return this.remoteOf.get(line);
  }

  /** If the line was changed or removed locally, the result is the nearest local line and is not `exact`. */
  toLocal(line: number): { line: number; exact: boolean } {
    const paired = this.localOf.get(line);
    if (paired !== undefined) return { line: paired, exact: true };
    const before = [...this.localOf.keys()].reduce((best, other) => (other < line && other > best ? other : best), 0);
    let nearest = (this.localOf.get(before) ?? 0) + 1;
    for (let step = before + 1; step < line && nearest < this.localLength; step++) {
      if (this.remoteOf.has(nearest) || this.remoteOf.has(nearest + 1)) break;
      nearest++;
    }
    return { line: Math.max(1, Math.min(nearest, this.localLength)), exact: false };
  }

  private pair(local: number, remote: number): void {
    this.remoteOf.delete(this.localOf.get(remote) ?? 0);
    this.localOf.delete(this.remoteOf.get(local) ?? 0);
    this.remoteOf.set(local, remote);
    this.localOf.set(remote, local);
  }

  /**
   * A diff sees a moved function as removed and added. This pairs its unique lines, then the equal lines after them.
   */
  private pairMoved(local: readonly string[], remote: readonly string[]): void {
    const inRemote = uniqueLines(remote);
    const anchors = [...uniqueLines(local)].flatMap(([text, line]) => {
      const other = inRemote.get(text);
      return other === undefined || this.remoteOf.has(line) ? [] : [[line, other] as const];
    });
    for (const [line, other] of anchors) this.pair(line, other);
    for (const [line, other] of anchors) {
      for (let i = 1; local[line + i - 1] && local[line + i - 1] === remote[other + i - 1]; i++) {
        if (this.remoteOf.get(line + i) === other + i) break;
        this.pair(line + i, other + i);
      }
    }
  }
}

function uniqueLines(lines: readonly string[]): Map<string, number> {
  const places = new Map<string, number>();
  for (const [index, text] of lines.entries()) places.set(text, places.has(text) ? 0 : index + 1);
  return new Map([...places].filter(([text, line]) => text !== "" && line > 0));
}
