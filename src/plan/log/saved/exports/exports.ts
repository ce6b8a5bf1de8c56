import * as z from "zod";
import type { Entry } from "../entry.js";
import { entriesOfObject } from "../row.js";
import { cloudWatch } from "./cloudwatch.js";
import type { ExportFormat } from "./export-format.js";
import { googleCloud } from "./google-cloud.js";
import { journal } from "./journal.js";
import { loki } from "./loki.js";
import { sentry } from "./sentry.js";

const FORMATS: readonly ExportFormat[] = [journal, googleCloud, sentry, loki, cloudWatch];
/** The keys under which responses hold their list of entries. */
const LISTS = ["events", "logEvents", "results", "entries", "data", "result", "streams", "hits", "logs", "event"];
const MAX_NESTING = 4;

export const MAY_BE_EXPORT = new RegExp(
  String.raw`^\s*\[|^\{\s*"(?:${LISTS.join("|")})":\s*[[{]|"hits":\s*\[|"(?:${FORMATS.flatMap(({ keys }) => keys).join("|")})"`,
);

const Members = z.record(z.string(), z.unknown());

/** The entries of a parsed export. Undefined for JSON that is none, such as a record that the service logged. */
export function entriesOfExport(value: unknown, nesting = 0): Entry[] | undefined {
  for (const format of FORMATS) {
    const entries = format.read(value);
    if (entries) return entries;
  }
  if (nesting > MAX_NESTING) return undefined;
  if (Array.isArray(value)) return value.flatMap((item) => entriesOfItem(item, nesting + 1));
  const members = Members.safeParse(value).data ?? {};
  if (Object.entries(members).some(([name, member]) => typeof member === "string" && isOfRecord(name, member)))
    return undefined;
  const key = LISTS.find((each) => typeof members[each] === "object");
  return key === undefined ? undefined : entriesOfExport(members[key], nesting + 1);
}

/** A service's own record may hold a list too, but it has a message, a level or a traceback beside it. */
function isOfRecord(name: string, text: string): boolean {
  return /^(?:message|msg|event|level|levelname|severity)$/.test(name) || text.includes('File "');
}

function entriesOfItem(item: unknown, nesting: number): Entry[] {
  if (typeof item === "string") return [{ text: item }];
  if (typeof item !== "object" || item === null) return [];
  return entriesOfExport(item, nesting) ?? entriesOfObject(item);
}
