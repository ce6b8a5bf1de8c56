/** A log line, with what has been learnt from the prefixes and envelopes removed from it so far. */
export interface WrappedLine {
  text: string;
  /** The container or pod that wrote it; empty if the log does not say. */
  origin: string;
  time?: string;
  /** stdout or stderr, where the wrapper says. */
  stream?: string;
  /** The rest of the line is in the stream's next entry. */
  partial?: boolean;
}

/** Removes one kind of prefix or envelope from the line, in place. Returns false if the line has none of that kind. */
export type Wrapper = (line: WrappedLine) => boolean;
