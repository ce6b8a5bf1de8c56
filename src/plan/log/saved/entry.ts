/** A line of a saved log, or an entry of an export, whose text may have many lines. */
export interface Entry {
  text: string;
  /** The container, pod or unit that wrote it. */
  origin?: string | undefined;
  /** Set only by an export. */
  time?: string | undefined;
  /** What the user should know about it. */
  note?: string | undefined;
}

/** One step in reading a saved log. It may hold entries back until it has seen enough, or until the end. */
export interface Stage {
  push(entry: Entry): void;
  end(): void | Promise<void>;
}

/** Where a stage sends its entries, and what the user should know about them. */
export interface StageOutput {
  push(entry: Entry): void;
  note(text: string): void;
}

/** A JSON document is held whole. A log with one entry on each line has no limit. */
export const MAX_DOCUMENT_CHARS = 64 << 20;
