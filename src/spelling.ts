import { distance } from "fastest-levenshtein";

/** The name that a mistyped word most likely meant, if any is near. */
export function closest(word: string, names: readonly string[]): string | undefined {
  const limit = Math.max(2, Math.floor(word.length / 4));
  const near = names.filter((name) => distance(word, name) <= Math.min(limit, word.length - 1) || name.includes(word));
  return near.sort((a, b) => distance(word, a) - distance(word, b))[0];
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
