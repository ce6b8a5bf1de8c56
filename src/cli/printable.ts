import { stripVTControlCharacters } from "node:util";

/** Control characters but for line feed and tab, and the marks that change the direction of text. */
const UNSAFE = /[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069]/gu;

/** A copy in which no text can drive the terminal. What a container says is not trusted. */
export function printable<T>(value: T): T {
  const clean = (text: string) => stripVTControlCharacters(text).replaceAll("\r\n", "\n").replace(UNSAFE, "\uFFFD");
  return JSON.parse(
    JSON.stringify(value, (_, each) => {
      if (typeof each === "string") return clean(each);
      if (typeof each !== "object" || each === null || Array.isArray(each)) return each;
      return Object.fromEntries(Object.entries(each).map(([key, item]) => [clean(key), item]));
    }),
  );
}
