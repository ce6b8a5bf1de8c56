import { STAMP } from "../times.js";
import { isErrorName, parseExceptionLine } from "./logged-exception.js";

/** What stands for a line end: rsyslog's octal escapes, and what web pages show. */
const LINE_END = /(?:#015)?#012|<br ?\/?>|[↵⏎␊]|\\x0a/;
const HEADER = String.raw`(?:Traceback|Stack|(?:Current thread|Thread) 0x\w+(?: \[[^\]]*\])?) \(most recent call (?:last|first)\):`;
const FRAME = String.raw`File "[^"]+", line \d+(?:,? in(?: [\w<>.]+(?=\s|$))?)?`;
const CHAIN =
  "(?:The above exception was the direct cause of the following exception|During handling of the above exception, another exception occurred):";
const HIDDEN = String.raw`\(\d+ additional frame\(s\) were not displayed\)`;

/** Most lines that could be flattened are just this. */
const LONE_FRAME = /^ *File "[^"#]+", line \d+, in (?:\w+|<module>)$/;
const RUNS_ON = new RegExp(
  String.raw`${HEADER}\s.*File "|\.py", line \d+,? in [\w<>.]+\s+[^\s|]|", line \d+,? in .*File "[^"]+", line \d`,
);
const PARTS = new RegExp(`(${HEADER}|${FRAME}|${CHAIN}|${HIDDEN})`);
const RECORD_START = new RegExp(
  String.raw`(?<=[^\s-])\s+(?=\[?${STAMP}|(?<!\| )(?:DEBUG|INFO|WARNING|ERROR|CRITICAL):|[\d.]{7,15} - \S+ [["])`,
);
const GROUP_LINE_START = /(?<=\S)\s+(?=\|(?:\s|$)|\+-[-+]|\+ Exception Group)/;
const CARETS = /(?:^|\s)[~^]*\^[~^]*(?=\s|$)(?<=[~^]{2})/g;
const CLASS_NAME = /(?<=^|\s)(?:[A-Za-z_][\w<>]*\.)*_*[A-Z]\w*(?=: |:?$)/g;
const KEYWORD_BEFORE = /(?:\b(?:raise|except|is|not|in|as|from|class|return|if|and|or)|[=,{(]) *$/;

/** The lines of a traceback that was put on one line. Undefined if the text is not one. */
export function unflattened(text: string): string[] | undefined {
  if (!text.includes('File "') && !text.includes("Traceback") && !text.includes("#012")) return undefined;
  if (LONE_FRAME.test(text)) return undefined;
  if (LINE_END.test(text)) return text.replaceAll("#011", "\t").replaceAll("#033", "\x1b").split(LINE_END);
  // Lines that were joined with commas, or printed as a list. Source has one space after a comma.
  if (/call last\):, *File "/.test(text)) return text.split(/,(?! \S)|, (?=File ")/);
  if (/call last\):', '/.test(text))
    return text.replace(/['"]\]$/, "").split(/(?<!\\)['"], ['"](?= |[A-Za-z_][\w.]*(?::|'|$)|')/);
  if (!RUNS_ON.test(text.slice(0, 20_000)) || /\\n\s*File \\?"/.test(text)) return undefined;
  return text.split(RECORD_START).flatMap((record) => {
    const start = record.indexOf("+ Exception Group Traceback");
    if (start < 0) return linesOf(record);
    return [...linesOf(record.slice(0, start)), ...record.slice(start).split(GROUP_LINE_START).flatMap(linesOf)];
  });
}

/** Splits text whose line ends became spaces, at the parts of a traceback that have a fixed form. */
function linesOf(text: string): string[] {
  if (!RUNS_ON.test(text.slice(0, 20_000)) && !text.includes(" above exception")) return [text];
  if (/^\| +(?:The above|During)/.test(text)) return [text];
  const parts = text.split(PARTS).map((part) => part.trim());
  return parts.flatMap((part, index) => {
    if (part === "") return [];
    if (index % 2 === 1) return [part.startsWith("File") ? `  ${part}` : part];
    if (!parts[index - 1]?.startsWith("File"))
      return index === 0 && !text.includes("(most recent call") ? withTitleApart(part) : [part];
    // Between two frames there is only source, unless the text is Sentry's, where an exception comes before its frames.
    const isLast = !parts[index + 1]?.startsWith("File") || !text.includes("(most recent call");
    const at = isLast ? exceptionStart(part) : part.length;
    const [source = ""] = part.slice(0, at).split(/\s[~^]{2,}|\s\^\s*$|\s?[│└]|\s\[Previous line/, 1);
    return [...(source.trim() === "" ? [] : [`    ${source}`]), ...(at < part.length ? [part.slice(at)] : [])];
  });
}

/** Sentry's text has the exception above its frames, and a link to the issue above that. */
function withTitleApart(text: string): string[] {
  const at = [...text.slice(0, 2000).matchAll(CLASS_NAME)].find(([name]) => isErrorName(name))?.index;
  return at ? [text.slice(0, at), text.slice(at)] : [text];
}

/** Where the exception begins in the text after the last frame: at the first class name that is no part of the source. */
function exceptionStart(text: string): number {
  const head = text.slice(0, 2000);
  const sourceEnd = head.search(CARETS);
  for (const { index, 0: name } of head.matchAll(CLASS_NAME)) {
    const before = head.slice(0, index);
    const isInString = sourceEnd < 0 && /["']/.test(before.replace(/"[^"]*"|'[^']*'|#.*/g, ""));
    const isSource =
      index < sourceEnd ||
      isInString ||
      (KEYWORD_BEFORE.test(before) && !/(?:Error|Exception)$/.test(name)) ||
      /\bexcept $/.test(before);
    if (!isSource && parseExceptionLine(name)) return index;
  }
  return text.length;
}
