import { type LoggedRequest, requestInLine } from "../requests.js";
import { unflattened } from "../tracebacks/flattened.js";
import { resemblesFrame } from "../tracebacks/frame-line.js";
import {
  type LoggedException,
  MAX_MESSAGE_CHARS,
  type Position,
  UNREAD_FRAME,
} from "../tracebacks/logged-exception.js";
import { parseDictTraceback } from "../tracebacks/structlog.js";
import { TracebackReader } from "../tracebacks/traceback-reader.js";
import { withoutAnsi } from "../wrappers/ansi.js";
import type { Fields } from "./json.js";
import { unescaped } from "./logfmt.js";

/** What a structured record says, whichever library wrote it. */
export interface StructuredRecord {
  /** Starts with the level, as a plain log line would. */
  message: string;
  time?: string;
  request?: LoggedRequest;
  raised: LoggedException[];
}

const MEANINGS = {
  type: /(?:^|\.)(?:(?:error|exception)\.(?:type|kind)|exc_type|errorType)$/,
  value: /(?:^|\.)(?:(?:error|exception)\.(?:message|value)|exc_value|errorMessage)$/,
  message: /^(?:record\.)?(?:message|msg|event)$|(?:^|\.)(?:body(?:\.stringValue)?|request_line)$/,
  level: /(?:^|\.)(?:level(?:name|\.name)?|severity(?:_?text)?|lvl)$/i,
  time: /^(?:@?timestamp|asctime|time|ts|record\.time\.repr)$/,
  method: /(?:^|[._])(?:method|verb)$|(?:request|http)Method$/i,
  path: /(?:^|[._])(?:path|url|uri|target|endpoint|request)$|url\.(?:original|full)$|request(?:Ur[il]|Path)$/i,
  status: /(?:^|[._])(?:(?:http|response)?status(?:_?code)?|response_?code)$/i,
  frameLine: /(?:frames|stack_?trace|traceback)\.line(?:_?no|_?number)?$/i,
};
type Meaning = keyof typeof MEANINGS;
const meanings = new Map<string, Meaning | undefined>();

function meaningOf(name: string): Meaning | undefined {
  if (meanings.has(name)) return meanings.get(name);
  // The cast is needed because Object.keys is typed as string[].
  const meaning = (Object.keys(MEANINGS) as Meaning[]).find(
    (key) => MEANINGS[key].test(name) && !/file\.path$/.test(name),
  );
  if (meanings.size < 2000 && name.length < 200) meanings.set(name, meaning);
  return meaning;
}

/**
 * Libraries disagree on names, so a traceback is taken from any field, and the rest goes by the names in common use.
 */
export function interpret(fields: Fields, at: Position): StructuredRecord {
  const known: Partial<Record<Meaning, string>> = {};
  const raised: LoggedException[] = [];
  for (const [name, value] of fields) {
    if (Array.isArray(value)) raised.push(...[parseDictTraceback(value) ?? []].flat());
    else if (typeof value === "string" && holdsFrames(value)) {
      if (!/stack_?info$|^stack$/.test(name) || value.includes("Traceback")) raised.push(...tracebacksIn(value, at));
    }
    const meaning = meaningOf(name);
    if (meaning === undefined || typeof value === "object") continue;
    const text = String(value).slice(0, 2000);
    if (meaning === "message") known.message = `${known.message ?? ""} ${withoutAnsi(text.split("\n", 1)[0] ?? "")}`;
    else if (meaning !== "path" || /^(?:[A-Z]+ )?(?:\/|https?:)/.test(text)) known[meaning] ??= text;
  }
  if (known.frameLine !== undefined && raised.length === 0)
    raised.push({ type: "", message: "", frames: [UNREAD_FRAME], members: [] });
  // Elastic Common Schema has the frames in one field, and the exception's type and message in others.
  for (const each of raised)
    if (each.type === "")
      Object.assign(each, {
        type: known.type ?? "",
        message: known.value?.slice(0, MAX_MESSAGE_CHARS) ?? "",
        lacksStart: false,
      });
  const message = `${known.level?.toUpperCase() ?? ""}${known.message ?? ""}`;
  return { message, time: known.time, request: requestOf(known, message), raised };
}

function holdsFrames(text: string): boolean {
  return /File \\?"[^"]+", line \d|─ Traceback/.test(text) || resemblesFrame(text, false);
}

/** Whether fields hold a traceback or a request's path, without reading either. */
export function mayDescribeFailure(fields: Fields): boolean {
  return fields.some(([name, value]) => {
    if (typeof value !== "string") return Array.isArray(value);
    return meaningOf(name) === "path" || meaningOf(name) === "message" || holdsFrames(value);
  });
}

/** The message of a record, where it is one line and so may be a line of a traceback that is logged piece by piece. */
export function messageLineOf(fields: Fields): string | undefined {
  const message = fields.find(([name]) => meaningOf(name) === "message" || /^(?:log|line)$/.test(name))?.[1];
  const line = typeof message === "string" ? message.trimEnd() : undefined;
  return line === undefined || line.includes("\n") || line.includes("\\n") || unflattened(line) ? undefined : line;
}

function requestOf(known: Partial<Record<Meaning, string>>, message: string): LoggedRequest | undefined {
  const named = requestInLine(message) ?? requestInLine(known.path ?? "");
  const path = named?.path ?? known.path?.replace(/^https?:\/\/[^/]*/, "");
  const status = named?.status ?? (/^[1-5]\d\d$/.test(known.status ?? "") ? Number(known.status) : undefined);
  const method = named?.method ?? known.method?.toUpperCase();
  // With no method or status beside it, a `path` may well be a file's.
  return path && (named || method || status) ? { method, path, status } : undefined;
}

export function tracebacksIn(text: string, { lineNumber }: Position): LoggedException[] {
  const found: LoggedException[] = [];
  const reader = new TracebackReader((trace) => found.push(trace.raised));
  // A traceback may have been escaped twice, or flattened, before it was put in the field.
  const plain = withoutAnsi(/\\n\s*File \\?"/.test(text) ? unescaped(text) : text).replaceAll("\u00a0", " ");
  const lines = plain.includes("\n") ? plain.split(/\r?\n/) : (unflattened(plain) ?? plain.split("\r"));
  for (const [index, line] of lines.entries()) reader.read(line, { lineNumber: lineNumber + index, recordNumber: 0 });
  reader.flush();
  return found;
}
