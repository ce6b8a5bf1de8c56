import { CUT, REDACTED } from "./marks.js";

/** Secrets that are known by their look. Each is known by its start too, so a cut leaves no part of one. */

/** A vendor's prefix, the characters that follow it, and how many of them a whole key has at least. */
const KEYS: readonly [prefix: string, characters: string, length: number][] = [
  ["AKIA|ASIA", "A-Z0-9", 16], // AWS
  ["AIza|ya29\\.|GOCSPX-", "\\w-", 24], // Google
  ["gh[pousr]_|github_pat_", "\\w", 30], // GitHub
  ["gl(?:pat|rt|dt|ptt)-", "\\w-", 20], // GitLab
  ["xox[abeprs]-|xapp-", "\\w-", 10], // Slack
  ["hooks\\.slack\\.com/services/", "\\w/", 20],
  ["[sr]k_(?:live|test)_|whsec_", "A-Za-z0-9", 16], // Stripe
  ["sk-", "\\w-", 20], // OpenAI, Anthropic
  ["SG\\.", "\\w.-", 40], // SendGrid
  ["hf_|npm_|dop_v1_|shpat_", "A-Za-z0-9", 30], // Hugging Face, npm, DigitalOcean, Shopify
  ["pypi-|hv[sb]\\.|dckr_pat_", "\\w-", 24], // PyPI, Vault, Docker Hub
];

/** Not inside a word, though it may follow an escape such as `\n` or `%20`. */
const START = String.raw`(?<=^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2})`;

const KEY = new RegExp(
  KEYS.map(([prefix, characters, length]) => {
    const [one, likeNoWord] = [`[${characters}]`, `(?=[${characters}]{0,${length}}?[A-Z0-9])`];
    return `(?:${prefix})(?<=${START}(?:${prefix}))(?:${likeNoWord}${one}{${length},}|${one}{1,${length}}(?=${CUT}))`;
  }).join("|"),
  "g",
);
const JWT = new RegExp(String.raw`eyJ(?<=${START}eyJ)(?:[\w-]{10,}(?:\.[\w-]+){0,4}|[\w-]+(?=${CUT}))`, "g");
const BEARER = new RegExp(
  String.raw`\b([Bb]earer +)(?:(?=[\w.~+/-]{0,40}?[A-Z\d])[\w.~+/-]{8,}?=*(?=${CUT}|[^\w.~+/=-]|$)|[\w~+/-]+(?=${CUT}))`,
  "g",
);

const IN_URL = String.raw`[^\s/"'\\]`;
const URL_PASSWORD = new RegExp(
  String.raw`(://[^\s/"'\\:]{0,200}:)(?![{$%][{(s\w]*[})]?s?@)(?:${IN_URL}{1,500}(?=@)|(?!\d+[/?])[^\s@"'\\]{1,200}(?=@[\w.-]+[:/])|${IN_URL}{1,500}?(?=${CUT}))`,
  "g",
);
const URL_TOKEN = /(:\/\/)[\w-]{20,200}(?=@)/g;

const BASE64 = "[A-Za-z0-9+/=]";
const LINE_END = String.raw`["',]{0,2}(?:\r?\n|(?:\\{1,4}[rn]){1,2}["']?\n?)`;
/** A replica's name or a line's number, then indentation. */
const LINE_START = String.raw`(?:[^\n|]{0,80}\| )?[ \t]{0,40}(?:b?["'])?`;
const NEXT_LINE = `(?:${LINE_END}${LINE_START}| )`;
const FULL_LINE = `(?=${BASE64}{0,63}?[a-z])(?=${BASE64}{0,63}?[A-Z])(?=${BASE64}{0,63}?\\d)${BASE64}{64,76}`;
const ENDS_LINE = `(?=${LINE_END}|["']?$|\\\\{0,4}${CUT}| ?-----)`;
const BODY = `(?:${BASE64}{64,}${NEXT_LINE})*${BASE64}+${ENDS_LINE}`;
/** The body of a private key: after its first line, before its last, or by its lines where both are out of sight. */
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
  return maskPrivateKeys(text)
    .replace(JWT, REDACTED)
    .replace(KEY, REDACTED)
    .replace(BEARER, `$1${REDACTED}`)
    .replace(URL_PASSWORD, `$1${REDACTED}`)
    .replace(URL_TOKEN, `$1${REDACTED}`);
}

/** Line by line, so that an excerpt keeps its numbers. */
function maskPrivateKeys(text: string): string {
  return text.replace(PEM, (match, afterHeader?: string, atLine?: string, atLastLine?: string) => {
    const lead = afterHeader ?? atLine ?? atLastLine ?? "";
    return lead + match.slice(lead.length).replace(PEM_LINE, `$1${REDACTED}`);
  });
}
