import type { Wrapper } from "./wrapper.js";

/** A node's log file: `TIME stderr F text`, with `P` for a part of a line. */
export const cri: Wrapper = (line) => {
  const match = /^(\d{4}-\d\d-\d\dT[\d:.Z+-]{8,30}) (stdout|stderr) ([FP])(?: |$)/.exec(line.text);
  if (!match) return false;
  line.time ??= match[1];
  line.stream = match[2];
  line.partial = match[3] === "P";
  line.text = line.text.slice(match[0].length);
  return true;
};
