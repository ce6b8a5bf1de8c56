import { REDACTED } from "./marks.js";
import { secretTestOf } from "./names.js";

/** In `code` only a literal can be a secret. In `text`, such as a log or a command line, so can a bare word. */
export type Dialect = "code" | "text";

const QUOTE = String.raw`\\{0,7}["']`;
const SEPARATORS = [
  // name=, "name":, ["name"] =, name: str =
  String.raw`(?:${QUOTE}\]?)? {0,40}(?:: ?[\w.[\]| ]{1,40} = |==? {0,40}|=> ?|!= |:(?: {1,40}|(?<=["']:)|(?=${QUOTE})))`,
  // ("name", "value") and "--name", "value"
  String.raw`(?<=[([]b?["'][\w-]+)["'], ?(?=b?["'][^"'\n]*(?:["'](?:[)\]]|\.\.\.|$)|\.\.\.|$))`,
  // ("Name", "name", "value"), as httpx keeps a header
  String.raw`(?<=[([]b?["']\1["'], ?b?["'][\w-]+)["'], ?(?=b?["'])`,
  // SecretStr("value")
  String.raw`(?<=\bSecret(?:Str|Bytes)?)\((?=b?${QUOTE})`,
  String.raw`(?<=["']--?[\w-]+)["'], ?(?=["'])`,
  // --name value
  String.raw`(?<=(?:^|\s)--[\w-]+) (?!-)`,
];
const NAME_AND_SEPARATOR = new RegExp(String.raw`(?<![\w-])([\w-]{2,100})(?![\w-])(${SEPARATORS.join("|")})`, "gi");

const LITERAL_START = new RegExp(`(?:[bBrRuU]{1,2})?("""|'''|${QUOTE})`, "y");
const ESCAPE = /\\+["'\n]?/y;
const AFTER_LITERAL = /[,:;)}\]\n]| [\w-]{1,40}=|$/y;
const OPENING_BRACKET = /(?:[A-Z]\w*)?[([{]/y;
const HEADER = /authorization$|cookie$/i;
const REST_OF_HEADER = /(?:(?!\\[rn"'])[^\r\n"']|(?<==)"[^"\s]*")+/y;
const BARE_VALUE = /(?:(?:Bearer|Basic|Token|Digest) +)?(?:[^\s&;,"'\\]|[&;,](?![\w-]+=|[\s"']|$))+/y;
/** In a connection string a value may be in braces, or have spaces and end at a semicolon. */
const CONNECTION_VALUE = /\{(?![A-Za-z_.]*\})(?:[^}\n]|\}\}){1,200}\}?|[^\s;="'\\{][^;="'\\\n]{0,200}(?=;)/y;
const STRING_IN_CODE = /"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?/g;
const END_OF_STRING = /["'] ?[+%,)]/y;
const REFERENCE = /[A-Za-z_]\w*(?:\.\w+)*/y;
const NOT_A_SECRET = /^(None|null|nil|[Tt]rue|[Ff]alse|str|bytes|await|lambda|not|\d{1,3}|\*+|\.\.\.|<\w+>?)[)\]}:.]*$/;
const PLACEHOLDER = /^(?:\w+ )?(?:\$?\{[\w.]*\}|%s|%\(\w+\)s|\*+|\[redacted\])?$/;
/** Where a statement takes a parameter, perhaps at the end of some brackets. */
const SQL_PARAMETER = /^(?:%s|%\(\w+\)s|\?|\$\d{1,3}(?:::[A-Z]+)?)\)*$/;
const PROSE = /[A-Za-z][a-z]* [a-z]/y;
const MAX_STRUCTURE_CHARS = 4000;
/**
 * Appended to a value that was cut short, so that rules which judge by the value assume the rest looks like a secret.
 */
const SECRET_LIKE_FILLER = "a1".repeat(16);

interface TextRange {
  start: number;
  end: number;
}

/** Masks what follows a secret's name: in a repr, JSON, logfmt, a header, a query, a command line or source. */
export function maskAssignments(text: string, dialect: Dialect): string {
  const spans: TextRange[] = [];
  let searchedTo = 0; // brackets within brackets are not searched again, which keeps the work linear
  const isInString = dialect === "code" ? inStringTest(text) : () => false;
  for (const { 0: match, 1: word = "", 2: separator = "", index } of text.matchAll(NAME_AND_SEPARATOR)) {
    const at = index + match.length;
    const name = text[index - 1] === "\\" ? word.replace(/^[nrt](?=..)/, "") : word;
    const isSecret = secretTestOf(name) ?? (name === word ? undefined : secretTestOf(word));
    if (at <= (spans.at(-1)?.end ?? 0) || !isSecret || text.startsWith(REDACTED, at)) continue;
    if (separator === "(" && !name.startsWith("Secret")) continue; // a function takes a secret's name, not its value
    if (at < searchedTo && matchAt(OPENING_BRACKET, text, at)) continue;
    const [startsInString, endsInString] = [isInString(index), isInString(at)];
    if (startsInString && !endsInString && !/["']/.test(separator) && matchAt(END_OF_STRING, text, at)) continue;
    const takesBare = dialect === "text" || (startsInString && endsInString && isSetting(text, at, separator));
    const inConnection = takesBare && separator === "=" ? connectionValueAt(text, index, at) : undefined;
    const literals = inConnection ? undefined : literalsAt(text, at, dialect);
    searchedTo = Math.max(searchedTo, literals?.after ?? 0);
    const found = inConnection ?? literals?.spans ?? (takesBare ? bareValueAt(text, at, name, separator) : []);
    const textOf = ({ start, end }: TextRange) =>
      text.slice(start, end) + (text.startsWith("...", end) ? SECRET_LIKE_FILLER : "");
    spans.push(...found.filter((span) => isSecret(textOf(span))));
  }
  return masked(text, spans);
}

/** Masks the repr of a value that is known to be a secret. Its structure and its keys stay. */
export function maskRepr(repr: string): string {
  return /^\d{4,}$/.test(repr) ? REDACTED : masked(repr, literalsAt(repr, 0, "text")?.spans ?? []);
}

/** Tells whether a place in source is inside a string literal. It must be asked about places in rising order. */
function inStringTest(source: string): (at: number) => boolean {
  const strings = source.matchAll(STRING_IN_CODE);
  let current = strings.next().value;
  return (at) => {
    while (current && current.index + current[0].length - 1 <= at) current = strings.next().value;
    return current !== undefined && current.index < at;
  };
}

/** Inside a string in source, `password=abc` is a setting, and `Bad token: expired` is a message. */
function isSetting(text: string, at: number, separator: string): boolean {
  return (
    separator === "=" || (separator === ": " && matchAt(/(?:[\w-]{1,40}=|[^\s"'\\{%]{0,40}\d)/y, text, at) !== null)
  );
}

function connectionValueAt(text: string, nameAt: number, at: number): TextRange[] | undefined {
  const value = /; ?$/.test(text.slice(Math.max(0, nameAt - 2), nameAt))
    ? matchAt(CONNECTION_VALUE, text, at)?.[0]
    : undefined;
  return value === undefined || PLACEHOLDER.test(value) ? undefined : [{ start: at, end: at + value.length }];
}

function masked(text: string, spans: readonly TextRange[]): string {
  const pieces = spans.map(({ start }, index) => text.slice(spans[index - 1]?.end ?? 0, start) + REDACTED);
  return pieces.join("") + text.slice(spans.at(-1)?.end ?? 0);
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** The contents of the literal here, or of those in the brackets here. Undefined if neither starts here. */
function literalsAt(text: string, at: number, dialect: Dialect): { spans: TextRange[]; after: number } | undefined {
  const single = literalAt(text, at);
  if (single) return { spans: isRealValue(text, single) ? [single] : [], after: single.after };
  const opening = matchAt(OPENING_BRACKET, text, at)?.[0];
  if (opening === undefined || (dialect === "code" && opening.length > 1)) return undefined;

  const spans: TextRange[] = [];
  const limit = Math.min(text.length, at + MAX_STRUCTURE_CHARS);
  let index = at + opening.length;
  for (let depth = 1; depth > 0 && index < limit; ) {
    const literal = literalAt(text, index);
    if (literal) {
      const isKey = text[literal.after] === ":";
      const isLookUp = dialect === "code" && /\w[[(]/.test(text.slice(index - 2, index));
      if (!isKey && !isLookUp && isRealValue(text, literal)) spans.push(literal);
      index = literal.after;
    } else {
      const character = text.charAt(index++);
      depth += Number("([{".includes(character)) - Number(")]}".includes(character));
    }
  }
  return { spans, after: index };
}

/**
 * The contents of the string literal that starts here. If it was cut short, it runs to the end of its line.
 * Each level of quoting around it adds backslashes, so it ends at a quote that has as many as its opening quote, or
 * at a quote that follows whole escapes and comes before a delimiter.
 */
function literalAt(text: string, at: number): (TextRange & { after: number }) | undefined {
  const [opening, quote] = matchAt(LITERAL_START, text, at) ?? [];
  if (opening === undefined || quote === undefined) return undefined;
  const start = at + opening.length;
  const isLong = quote === '"""' || quote === "'''";
  let end = start;
  while (end < text.length && (isLong || text[end] !== "\n")) {
    if (text.startsWith(quote, end)) return { start, end, after: end + quote.length };
    const escaped = matchAt(ESCAPE, text, end)?.[0] ?? " ";
    const endsInBackslash = escaped.length % 2 === 1 && escaped.endsWith(quote);
    end += escaped.length;
    if (endsInBackslash && matchAt(AFTER_LITERAL, text, end)) return { start, end: end - quote.length, after: end };
  }
  end = Math.min(end, text.length);
  return { start, end: text.endsWith("...", end) ? Math.max(start, end - 3) : end, after: end };
}

function isRealValue(text: string, { start, end }: TextRange): boolean {
  return !PLACEHOLDER.test(text.slice(start, end));
}

function bareValueAt(text: string, at: number, name: string, separator: string): TextRange[] {
  if (readsAsCode(text, at, name)) return [];
  const isHeader = separator.startsWith(":") && HEADER.test(name);
  const whole = matchAt(isHeader ? REST_OF_HEADER : BARE_VALUE, text, at)?.[0] ?? "";
  const value = whole.replace(/(?<=.)(?:\.\.\.|[)\]}]{1,8})$/, "");
  if (NOT_A_SECRET.test(value) || PLACEHOLDER.test(whole) || SQL_PARAMETER.test(whole)) return [];
  const isSentence = !isHeader && separator === ": " && matchAt(PROSE, text, at) !== null;
  return isSentence ? [] : [{ start: at, end: at + value.length }];
}

/** A traceback quotes source, in which a name, a call or a look-up holds no secret. */
function readsAsCode(text: string, at: number, name: string): boolean {
  const reference = matchAt(REFERENCE, text, at)?.[0];
  if (reference === undefined) return false;
  const before = text.slice(Math.max(0, at - 200), at);
  const [isSpaced, isIndented] = [before.endsWith(" = "), /(?:^|\n|\\n|\| ) {4}[^\n]*= ?$/.test(before)];
  const next = text.charAt(at + reference.length);
  if (reference === "f" && /["']/.test(next)) return true;
  if (/[([]/.test(next)) return isSpaced || isIndented || /^[a-z_.]+$/.test(reference);
  if (!/^[\s,)\]}:]?$/.test(next)) return false;
  return reference.split(".").at(-1) === name || (isIndented && !/\d/.test(reference));
}
