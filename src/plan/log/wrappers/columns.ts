import { STAMP } from "../times.js";
import type { Wrapper } from "./wrapper.js";

const GAP = String.raw`(?: ?\| ?|\t| )`;
const STREAM = String.raw`\[?std(?:out|err)\]?:?(?: ?\| ?|\t| |$)`;
const LEADING = new RegExp(String.raw`^(\| )?(?:(${STAMP})(?:${GAP}${STREAM}|\t)|${STREAM})`, "i");
/** After a time: the labels that `logcli` prints, or the stream that `aws logs tail` does. */
const SOURCE = /^(?:\{(?:\w+="[^"]*",? ?)*\}|[\w.-]+(?:\/[\w.[\]$-]+){1,3}[\da-f]{31})(?: |$)/;

/** The columns that a viewer shows before the text: a time, the stream, or where the line came from. */
export const columns: Wrapper = (line) => {
  const match = LEADING.exec(line.text) ?? (line.time === undefined ? null : SOURCE.exec(line.text));
  if (!match) return false;
  line.time ??= match[2];
  line.text = line.text.slice(match[0].length);
  if (match[1]) line.text = line.text.replace(/ ?\|$/, "");
  return true;
};
