import type { Fields } from "./json.js";

const PAIR = /(?:^| )([\w.@-]+)=(?:"([^"\\]*(?:\\.[^"\\]*)*)"|'([^'\\]*(?:\\.[^'\\]*)*)'|(\S*))/g;

/** The fields of a line of `key=value` pairs. Text before them is the message, as in structlog's console format. */
export function logfmtFields(text: string): Fields | undefined {
  if (!text.includes("=") || text.startsWith(" ")) return undefined;
  const pairs = [...text.matchAll(PAIR)];
  const [first, second] = pairs;
  if (!first || !second) return undefined;
  const fields: Fields = pairs.map(([, name = "", double, single, bare]) => [
    name,
    bare ?? unescaped(double ?? single ?? ""),
  ]);
  return first.index > 0 ? [["message", text.slice(0, first.index)], ...fields] : fields;
}

/** Undoes the backslash escapes that keep a traceback on one line. */
export function unescaped(text: string): string {
  return text.replace(/\\([nrt"'\\])/g, (_, char: string) =>
    char === "n" ? "\n" : char === "r" || char === "t" ? " " : char,
  );
}
