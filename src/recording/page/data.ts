import type { RecordingFile } from "../format.js";
import type { Recording } from "../shapes.js";

/** What a page has in it. */
export interface PageData {
  file: RecordingFile;
  summary: Recording;
  /** All of them, which the summary may not have. */
  queries: Recording["queries"];
}
