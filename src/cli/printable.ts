import { stripVTControlCharacters } from "node:util";

/** A copy in which no text can drive the terminal. What a container says is not trusted. */
export function printable<T>(value: T): T {
  const clean = (text: string) => stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
  return JSON.parse(JSON.stringify(value, (_, each) => (typeof each === "string" ? clean(each) : each)));
}
