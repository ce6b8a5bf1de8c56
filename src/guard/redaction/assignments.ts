import { REDACTED } from "./marks.js";
import { isSecretName } from "./names.js";

/** In `code` only a literal can be a secret. In `text`, such as a log or a command line, so can a bare word. */
export type Dialect = "code" | "text";

const QUOTE = String.raw`\\{0,3}["']`;
const SEPARATORS = [
  // name=, "name":, ["name"] =, name: str =
  String.raw`(?:${QUOTE}\]?)? {0,40}(?:: ?[\w.[\]| ]{1,40} = |==? {0,40}|=> ?|!= |:(?: {1,40}|(?<=["']:)|(?=${QUOTE})))`,
  // ("name", "value") and "--name", "value"
  String.raw`(?<=[([]b?["'][\w-]+)["'], ?(?=b?["'][^"'\n]*(?:["'](?:[)\]]|\.\.\.|$)|\.\.\.|$))`,
  String.raw`(?<=["']--?[\w-]+)["'], ?(?=["'])`,
  // --name value
  String.raw`(?<=(?:^|\s)--[\w-]+) (?!-)`,
];
const NAMED = new RegExp(String.raw`(?<![\w-])([\w-]{3,100})(?![\w-])(${SEPARATORS.join("|")})`, "g");

const LITERAL_START = new RegExp(`(?:[bBrRuU]{1,2})?("""|'''|${QUOTE})`, "y");
const OPENING = /(?:[A-Z]\w*)?[([{]/y;
const HEADER = /authorization$|cookie$/i;
const REST_OF_HEADER = /(?:(?!\\[rn"'])[^\r\n"']|(?<==)"[^"\s]*")+/y;
const BARE_VALUE = /(?:(?:Bearer|Basic|Token|Digest) +)?(?:[^\s&;,"'\\]|[&;,](?![\w-]+=|[\s"']|$))+/y;
const REFERENCE = /[A-Za-z_]\w*(?:\.\w+)*/y;
const NO_SECRET = /^(None|null|nil|[Tt]rue|[Ff]alse|str|bytes|await|lambda|not|\d{1,3}|\*+|\.\.\.|<\w+>?)[)\]}:.]*$/;
const PLACEHOLDER = /^(?:\w+ )?(?:\$?\{[\w.]*\}|%s|%\(\w+\)s|\*+|\[redacted\])?$/;
const PROSE = /[A-Za-z][a-z]* [a-z]/y;
const MAX_STRUCTURE_CHARS = 4000;

interface Span {
  start: number;
  end: number;
}

/** Masks what follows a secret's name: in a repr, JSON, logfmt, a header, a query, a command line or source. */
export function maskAssignments(text: string, dialect: Dialect): string {
  const spans: Span[] = [];
  let searchedTo = 0; // brackets within brackets are not searched again, which keeps the work linear
  for (const { 0: match, 1: name = "", 2: separator = "", index } of text.matchAll(NAMED)) {
    const at = index + match.length;
    if (at <= (spans.at(-1)?.end ?? 0) || !isSecretName(name) || text.startsWith(REDACTED, at)) continue;
    if (at < searchedTo && matchAt(OPENING, text, at)) continue;
    const literals = literalsAt(text, at, dialect);
    searchedTo = Math.max(searchedTo, literals?.after ?? 0);
    spans.push(...(literals?.spans ?? (dialect === "text" ? bareAt(text, at, name, separator) : [])));
  }
  return masked(text, spans);
}

/** Masks the repr of a value that is known to be a secret. Its structure and its keys stay. */
export function maskRepr(repr: string): string {
  return /^\d{4,}$/.test(repr) ? REDACTED : masked(repr, literalsAt(repr, 0, "text")?.spans ?? []);
}

function masked(text: string, spans: readonly Span[]): string {
  const pieces = spans.map(({ start }, index) => text.slice(spans[index - 1]?.end ?? 0, start) + REDACTED);
  return pieces.join("") + text.slice(spans.at(-1)?.end ?? 0);
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** The contents of the literal here, or of those in the brackets here. Undefined if neither starts here. */
function literalsAt(text: string, at: number, dialect: Dialect): { spans: Span[]; after: number } | undefined {
  const single = literalAt(text, at);
  if (single) return { spans: holdsSomething(text, single) ? [single] : [], after: single.after };
  const opening = matchAt(OPENING, text, at)?.[0];
  if (opening === undefined || (dialect === "code" && opening.length > 1)) return undefined;

  const spans: Span[] = [];
  const limit = Math.min(text.length, at + MAX_STRUCTURE_CHARS);
  let index = at + opening.length;
  for (let depth = 1; depth > 0 && index < limit; ) {
    const literal = literalAt(text, index);
    if (literal) {
      const isKey = text[literal.after] === ":";
      const isLookUp = dialect === "code" && /\w[[(]/.test(text.slice(index - 2, index));
      if (!isKey && !isLookUp && holdsSomething(text, literal)) spans.push(literal);
      index = literal.after;
    } else {
      const character = text.charAt(index++);
      depth += Number("([{".includes(character)) - Number(")]}".includes(character));
    }
  }
  return { spans, after: index };
}

/** One that is cut short runs to the end of its line. */
function literalAt(text: string, at: number): (Span & { after: number }) | undefined {
  const [opening, quote] = matchAt(LITERAL_START, text, at) ?? [];
  if (opening === undefined || quote === undefined) return undefined;
  const start = at + opening.length;
  const isLong = quote === '"""' || quote === "'''";
  let end = start;
  while (end < text.length && (isLong || text[end] !== "\n")) {
    if (text.startsWith(quote, end)) return { start, end, after: end + quote.length };
    end += text[end] === "\\" ? 2 : 1;
  }
  end = Math.min(end, text.length);
  return { start, end: text.endsWith("...", end) ? Math.max(start, end - 3) : end, after: end };
}

function holdsSomething(text: string, { start, end }: Span): boolean {
  return !PLACEHOLDER.test(text.slice(start, end));
}

function bareAt(text: string, at: number, name: string, separator: string): Span[] {
  if (readsAsCode(text, at, name)) return [];
  const isHeader = separator.startsWith(":") && HEADER.test(name);
  const whole = matchAt(isHeader ? REST_OF_HEADER : BARE_VALUE, text, at)?.[0] ?? "";
  const value = whole.replace(/(?<=.)(?:\.\.\.|[)\]}]{1,8})$/, "");
  if (NO_SECRET.test(value) || PLACEHOLDER.test(whole)) return [];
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
