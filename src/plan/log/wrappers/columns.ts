import { STAMP } from "../times.js";
import type { Wrapper } from "./wrapper.js";

const GAP = String.raw`(?: ?\| ?|\t| )`;
const STREAM = String.raw`\[?std(?:out|err)\]?:?(?: ?\| ?|\t| |$)`;
const LEADING = new RegExp(String.raw`^(\| )?(?:(${STAMP})(?:${GAP}${STREAM}|\t)|${STREAM})`, "i");
const LABELS = /^\{(?:\w+="[^"]*",? ?)*\} /;

/** The columns that a viewer shows before the text: a time, the stream, or Loki's labels. */
export const columns: Wrapper = (line) => {
  const match = LEADING.exec(line.text) ?? (line.time === undefined ? null : LABELS.exec(line.text));
  if (!match) return false;
  line.time ??= match[2];
  line.text = line.text.slice(match[0].length);
  if (match[1]) line.text = line.text.replace(/ ?\|$/, "");
  return true;
};
