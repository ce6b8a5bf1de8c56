/** A line on its way out of its wrappers. */
export interface Wrapped {
  text: string;
  /** The container or pod that wrote it; empty if the log does not say. */
  origin: string;
  time?: string;
  /** stdout or stderr, where the wrapper says. */
  stream?: string;
  /** The rest of the line is in the stream's next entry. */
  partial?: boolean;
}

/** Takes one layer off the line, in place, and says whether it was there. */
export type Wrapper = (line: Wrapped) => boolean;
