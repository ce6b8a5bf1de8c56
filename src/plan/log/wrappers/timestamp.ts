import { MAX_BYTES_PER_CHAR } from "../../../line-splitter.js";
import type { Wrapper } from "./wrapper.js";

const LEADING = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d))(?: |$)/;
const INNER = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{9}Z /g;
const DOCKER_PIECE_BYTES = 16 << 10;

/** `--timestamps`. Docker stamps each 16 KiB piece of a long line, so stamps turn up inside it too. */
export const timestamp: Wrapper = (line) => {
  const match = LEADING.exec(line.text);
  if (!match) return false;
  line.time ??= match[1];
  line.text = line.text.slice(match[0].length);
  if (line.text.length * MAX_BYTES_PER_CHAR > DOCKER_PIECE_BYTES && Buffer.byteLength(line.text) > DOCKER_PIECE_BYTES) {
    line.text = line.text.replace(INNER, "");
  }
  return true;
};
