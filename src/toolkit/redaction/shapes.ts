import { CUT, KEY_START, REDACTED } from "./marks.js";
import { maskUrls } from "./urls.js";
import { maskVendorKeys } from "./vendors.js";

/**
 * Masks secrets that are recognised by their format. The start of one is enough, so one that was cut short is masked
 * too.
 */

const JWT = new RegExp(String.raw`eyJ(?<=${KEY_START}eyJ)(?:[\w-]{10,}(?:\.[\w-]+){0,4}|[\w-]+(?=${CUT}))`, "g");
const BEARER = new RegExp(
  String.raw`\b([Bb]earer +)(?:(?=[\w.~+/-]{0,40}?[A-Z\d])[\w.~+/-]{8,}?=*(?=${CUT}|[^\w.~+/=-]|$)|[\w~+/-]+(?=${CUT}))`,
  "g",
);
const BASIC = new RegExp(String.raw`\b([Bb]asic +)([A-Za-z0-9+/]{2,}[A-Za-z0-9+/=]*)(?=(${CUT})?)`, "g");
/** These schemes are also words, so what follows must have both letters and digits. */
const OTHER_SCHEME = new RegExp(
  String.raw`\b((?:Token|Api-?Key|Bot|SSWS) +)(?=[\w.-]{0,40}?\d)(?=[\w.-]{0,40}?[A-Za-z])(?:[\w-]{16,}(?:\.[\w-]+)*|[\w-]+(?=${CUT}))`,
  "g",
);

const BASE64 = "[A-Za-z0-9+/=]";
const LINE_END = String.raw`["',]{0,2}(?:\r?\n|(?:\\{1,4}[rn]){1,2}["']?\n?)`;
/** A replica's name or a line's number, then indentation. */
const LINE_START = String.raw`(?:[^\n|]{0,80}\| )?[ \t]{0,40}(?:b?["'])?`;
const NEXT_LINE = `(?:${LINE_END}${LINE_START}| )`;
const FULL_LINE = `(?=${BASE64}{0,63}?[a-z])(?=${BASE64}{0,63}?[A-Z])(?=${BASE64}{0,63}?\\d)${BASE64}{64,76}`;
const ENDS_LINE = `(?=${LINE_END}|["']?$|\\\\{0,4}${CUT}| ?-----)`;
const BODY = `(?:${BASE64}{64,}${NEXT_LINE})*${BASE64}+${ENDS_LINE}`;
/** The body of a private key: after its first line, before its last, or by its lines where the text has neither. */
const PEM = new RegExp(
  [
    `(PRIVATE KEY(?: BLOCK)?-----${NEXT_LINE}{0,2})(?=${BASE64}{16}|${BASE64}+${CUT})${BODY}`,
    `((?:^|\\n|\\\\n)${LINE_START})(?=${FULL_LINE}${ENDS_LINE})${BODY}`,
    `((?:^|\\n)${LINE_START})${BASE64}{1,76}(?=${NEXT_LINE}-----END [A-Z ]*PRIVATE KEY)`,
  ].join("|"),
  "g",
);
const PEM_LINE = new RegExp(`((?:^|\\n|\\\\[rn]| )${LINE_START})${BASE64}+(?=$|[\\s"',\\\\])(?! *\\|)`, "g");

export function maskShapes(text: string): string {
  const withoutKeys = maskVendorKeys(maskPrivateKeys(text).replace(JWT, REDACTED));
  return maskUrls(
    withoutKeys.replace(BEARER, `$1${REDACTED}`).replace(OTHER_SCHEME, `$1${REDACTED}`).replace(BASIC, maskBasic),
  );
}

/** `Basic` is also a word, so what follows must decode to `user:password`, or to text that was cut before its colon. */
function maskBasic(match: string, scheme: string, encoded: string, cut?: string): string {
  const decoded = Buffer.from(encoded.slice(0, 400), "base64").toString("latin1");
  return (cut ? /^[ -~]+$|^[ -~]+:/ : /^[ -~]{2,}:|^[ -~]?:[ -~]{2,}$/).test(decoded) ? scheme + REDACTED : match;
}

/** Line by line, so that an excerpt keeps its numbers. */
function maskPrivateKeys(text: string): string {
  return text.replace(PEM, (match, afterHeader?: string, atLine?: string, atLastLine?: string) => {
    const lead = afterHeader ?? atLine ?? atLastLine ?? "";
    return lead + match.slice(lead.length).replace(PEM_LINE, `$1${REDACTED}`);
  });
}
