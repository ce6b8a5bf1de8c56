import { hasCode } from "../errors.js";

/** The user is told after this many failures in a row, since a single one may be chance. */
const FAILURES_TO_TELL = 2;

/** Tells the user once that a target's replicas can no longer be looked up, and once that they can be again. */
export class Outage {
  private failures = 0;

  /** Passes on the outcome of one look-up. A target that is gone or stopped is an answer, not an outage. */
  async watch<Found>(lookUp: Promise<Found>, closing: AbortSignal, note: (text: string) => void): Promise<Found> {
    try {
      const found = await lookUp;
      if (this.failures >= FAILURES_TO_TELL) note("New replicas are being looked for again.");
      this.failures = 0;
      return found;
    } catch (error) {
      const isOutage = !closing.aborted && hasCode(error, "RUNTIME_UNREACHABLE", "FORBIDDEN", "TIMEOUT");
      if (isOutage && ++this.failures === FAILURES_TO_TELL) {
        note(`New and restarted replicas are missed until this is mended. ${error.message} ${error.hint}`);
      }
      throw error;
    }
  }
}
