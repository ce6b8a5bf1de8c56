import type { RecordingFile } from "../format.js";
import type { Recording } from "../shapes.js";

/** What a page has in it. */
export interface PageData {
  file: RecordingFile;
  summary: Recording;
  /** Every query. The summary may leave some out. */
  queries: Recording["queries"];
}
