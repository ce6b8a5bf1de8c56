import { hasCode, PodbreakError } from "../../errors.js";
import type { SourceLine } from "./search.js";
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

/** A function of a process's libraries, by its full dotted name. */
export type FunctionFinder = (name: string) => Promise<SourceLine | null>;

/** A function is looked for in the checkout, then among those that are loaded, then in the installed packages. */
export async function findLocation(
  location: Location,
  sources: SourceMap,
  loaded: FunctionFinder,
): Promise<SourceLine> {
  if (!("function" in location))
    return "statement" in location ? sources.findStatement(location.file, location.statement) : location;
  const { function: name, file } = location;
  try {
    return await sources.findFunction(name, file);
  } catch (error) {
    if (file !== undefined || !name.includes(".") || !hasCode(error, "INVALID_ARGUMENT")) throw error;
    const header = await loaded(name);
    if (header) return header;
    for (const module of await sources.modulesOf(name)) {
      const found = await sources.findFunction(name, module).catch(() => undefined);
      if (found) return found;
    }
    throw error;
  }
}
