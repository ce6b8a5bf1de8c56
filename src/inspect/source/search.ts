import { PodbreakError } from "../../errors.js";
import { linesOfStatement, splitLines } from "../../syntax/lines.js";
import { lastPart } from "../../syntax/names.js";

export interface SourceLine {
  file: string;
  line: number;
}

export interface NamedPlace extends SourceLine {
  name: string;
}

/**
 * The file's functions that are named like the last part of a dotted name. `fits` says whether the whole name matches.
 */
export async function functionsNamed(
  name: string,
  file: string,
  text: string,
): Promise<(NamedPlace & { fits: boolean })[]> {
  const wanted = name.replaceAll(":", ".").replaceAll(".<locals>", "");
  const last = lastPart(wanted);
  if (!text.includes(last) || !splitLines(text).some((line) => line.includes("def") && line.includes(last))) return [];
  const [{ PythonFile }, { functionsOf }] = await Promise.all([
    import("../../syntax/python-file.js"),
    import("../../syntax/functions.js"),
  ]);
  const module = file.replace(/([\\/]__init__)?\.py$/, "").replace(/[\\/]/g, ".");
  return functionsOf(new PythonFile(text))
    .filter((span) => `.${span.name}`.endsWith(`.${last}`))
    .map((span) => ({
      file,
      line: span.bodyLine,
      name: span.name,
      fits: `.${module}.${span.name}`.endsWith(`.${wanted}`),
    }));
}

export function requireOneFunction(
  name: string,
  found: readonly NamedPlace[],
  near: readonly NamedPlace[],
): SourceLine {
  // In one file, `total` means the function rather than `Cart.total`, which can be asked for by its longer name.
  const exact =
    new Set(found.map((place) => place.file)).size === 1 ? found.filter((place) => place.name === name) : [];
  const [only, second] = exact.length === 1 ? exact : found;
  if (only && !second) return { file: only.file, line: only.line };
  const candidates = (only ? found : near).slice(0, 10).map((place) => `${place.name} (${place.file}:${place.line})`);
  const list = candidates.join(", ");
  throw new PodbreakError(
    "INVALID_ARGUMENT",
    only
      ? `${found.length} functions are named ${name}: ${list}.`
      : `No function is named ${name}.${list && ` Similar: ${list}.`}`,
    {
      hint: "Name it with its class or module, such as Cart.total or shop.pricing.total, or give FILE:LINE.",
      details: { candidates },
    },
  );
}

export function requireOneStatement(file: string, text: string, statement: string): SourceLine {
  const lines = splitLines(text);
  const found = linesOfStatement(lines, statement);
  const [line, second] = found;
  if (line !== undefined && second === undefined) return { file, line };
  const candidates = found.slice(0, 10).map((at) => `${at}: ${lines[at - 1]?.trim()}`);
  throw new PodbreakError(
    "INVALID_ARGUMENT",
    line === undefined
      ? `${file} has no statement ${JSON.stringify(statement)}.`
      : `${JSON.stringify(statement)} is on ${found.length} lines of ${file}: ${found.slice(0, 10).join(", ")}.`,
    { hint: "Quote text that is in the file exactly once, or give FILE:LINE.", details: { candidates } },
  );
}
