import type { Wrapper } from "./wrapper.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: colours and hyperlinks begin with ESC
const SEQUENCE = /\x1b(?:\[[0-9;?]*[A-Za-z]|\][^\x07\x1b]*(?:\x07|\x1b\\))/g;

export function withoutAnsi(text: string): string {
  return text.includes("\x1b") ? text.replace(SEQUENCE, "") : text;
}

export const ansi: Wrapper = (line) => {
  const { length } = line.text;
  line.text = withoutAnsi(line.text);
  return line.text.length < length;
};
