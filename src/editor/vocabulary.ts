import { PLAIN_NAMES, type Vocabulary, worded } from "../hints.js";

/** An editor calls no operation, so advice to call one is left out. Settings are those that podbreak was started with. */
const EDITOR_WORDS: Vocabulary = { ...PLAIN_NAMES, operation: () => undefined, setting: (_, flag) => flag };

export function forEditor(text: string): string {
  return worded(text, EDITOR_WORDS);
}
