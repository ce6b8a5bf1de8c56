import { PodbreakError } from "../../errors.js";
import type { SourceMap } from "./source-map.js";

/** A place in the code, as a user names it. */
export type Location =
  { file: string; line: number } | { file: string; statement: string } | { file?: string; function: string };

const FUNCTION = /^[\p{L}_][\p{L}\p{N}_]*(\.[\p{L}_][\p{L}\p{N}_]*)*$/u;

/** Reads `FILE:LINE`, `FILE:"statement text"` or a function's name. A shell may have removed the quotes. */
export function parseLocation(text: string): Location {
  const [, file, rest] = /^((?:[A-Za-z]:[\\/])?[^:]+):(.+)$/s.exec(text.trim()) ?? [];
  if (file && rest) {
    if (/^\s*\d+$/.test(rest)) return { file, line: Number(rest) };
    return { file, statement: /^(["'])(.*)\1$/s.exec(rest)?.[2] ?? rest };
  }
  if (FUNCTION.test(text.trim()) && !text.endsWith(".py")) return { function: text.trim() };
  throw new PodbreakError("INVALID_ARGUMENT", `${JSON.stringify(text)} is not a location.`, {
    hint: 'Use FILE:LINE, FILE:"statement text" or a function\'s name.',
  });
}

export async function resolveLocation(location: Location, sources: SourceMap): Promise<{ file: string; line: number }> {
  if ("function" in location) return sources.findFunction(location.function, location.file);
  return "statement" in location ? sources.findStatement(location.file, location.statement) : location;
}
