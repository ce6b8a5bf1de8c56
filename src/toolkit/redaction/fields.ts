import { CUT, REDACTED } from "./marks.js";
import { holdsSecret, isLabelField, isValueField } from "./names.js";

/** Secrets whose name is not directly before them: in XML, in a multipart form, and in `{name, value}` records. */

const QUOTE = String.raw`\\{0,7}["']`;
const NEWLINE = String.raw`(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)`;
const SPACE = `(?:[ \\t]|${NEWLINE}){0,80}`;
const NAME = String.raw`(?<name>[\w.:/[\]-]{2,100})`;
const TAG = String.raw`(?:[\w-]{1,40}:)?`;

/** Up to the next tag or a cut. Without either, `<password>` is only a word in angle brackets. */
const CONTENT = String.raw`(?:<!\[CDATA\[(?<data>[^]{1,4000}?)(?=\]\]>|${CUT}|$)|(?<text>[^<]{1,4000}(?=</|<${CUT})|[^\s<][^\n<]{0,4000}?(?=${CUT})))`;
/** `name: `, `"name": `, `name=` and the like. */
const field = (group: string, name = "[A-Za-z_]{3,30}") =>
  String.raw`(?<![\w-])(?<${group}>${name})(?:${QUOTE})? ?[:=] ?`;
const VALUE_FIELD = field("value", "[A-Za-z_]{0,20}(?:val|Val|VAL)[A-Za-z]{0,3}");
const QUOTED = String.raw`b?(?<quote>${QUOTE})(?<text>(?:(?!(?<!\\)\k<quote>|${CUT})[^\n]){1,4000})`;
const BARE = String.raw`(?<=: )(?<data>(?!None\b|null\b|b?${QUOTE})(?:(?!${NEWLINE}|${CUT})[^"'{[]){1,4000})`;
const NAME_AS_VALUE = `b?(?:${QUOTE})?${NAME}(?:${QUOTE})?`;
/** One short field may lie between the two, as `Type` does in a parameter from AWS. */
const NEXT_FIELD = String.raw`[, ]?${SPACE}(?:(?:${QUOTE})?\w{1,30}(?:${QUOTE})?[:=] ?[\w"'\\]{1,40},? ?)??(?:${QUOTE})?`;

/** Each finds a `name`, and the secret as `text` or `data`. A `label` and a `value` must be a record's two fields. */
const FORMS = [
  { hint: /</, pattern: `(?<!/)<${TAG}(?<name>[\\w.-]{2,100})(?: [^<>]{0,200})?(?<!/)>${CONTENT}` },
  { hint: /</, pattern: `<[\\w:-]{1,40} ${field("label")}${QUOTE}${NAME}${QUOTE}[^<>]{0,200}(?<!/)>${CONTENT}` },
  {
    hint: /</,
    pattern: `<${TAG}(?<label>\\w{3,30})>${NAME}</[\\w:-]{3,70}>${SPACE}<${TAG}(?<value>\\w{3,30})>(?:<string>)?${CONTENT}`,
  },
  {
    hint: /form-data/,
    pattern: `form-data; ?name=${NAME_AS_VALUE}(?:(?!${NEWLINE}{2})[^]){0,300}${NEWLINE}{2}(?!${NEWLINE})(?<text>[^]{1,4000}?)(?=${NEWLINE}--|${CUT}|["']?$)`,
  },
  { hint: /val/i, pattern: `${field("label")}${NAME_AS_VALUE}(?=${NEXT_FIELD}${VALUE_FIELD}(?:${QUOTED}|${BARE}))` },
  {
    hint: /val/i,
    pattern: `${VALUE_FIELD}(?=${QUOTED}\\k<quote>${NEXT_FIELD}${field("label")}${NAME_AS_VALUE})`,
  },
].map(({ hint, pattern }) => ({ hint, pattern: new RegExp(pattern, "dg") }));

const NOT_A_SECRET = /^(?:\s|\\[nrt]|\[redacted\])*(?:\$?\{[\w.]*\}|\{[{%].*|%s|\*+)?$/;

export function maskFields(text: string): string {
  return FORMS.reduce((rest, { hint, pattern }) => (hint.test(rest) ? maskForm(rest, pattern) : rest), text);
}

function maskForm(text: string, pattern: RegExp): string {
  let [result, from] = ["", 0];
  for (const { groups = {}, indices } of text.matchAll(pattern)) {
    const { name = "", label, value } = groups;
    const [start, end] = indices?.groups?.text ?? indices?.groups?.data ?? [0, 0];
    const isRecord = (label === undefined || isLabelField(label)) && (value === undefined || isValueField(value));
    const secret = text.slice(start, end);
    if (start < from || !isRecord || !holdsSecret(name, secret) || NOT_A_SECRET.test(secret)) continue;
    // Line by line, so that an excerpt keeps its length.
    result += text.slice(from, start) + secret.replace(/[^\r\n]+/g, REDACTED);
    from = end;
  }
  return result + text.slice(from);
}
