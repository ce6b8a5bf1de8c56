import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { CUT, KEY_START, REDACTED } from "./marks.js";

/** Masks vendors' API keys. They are recognised by their prefixes, so a key that was cut short is masked too. */

/**
 * Keys that secretlint's prefixed patterns miss. Each entry has a prefix, the characters that follow it, and the least
 * number of them in a whole key.
 */
const OTHER_KEYS: readonly [prefix: string, characters: string, length: number][] = [
  ["AKIA|ASIA", "A-Z0-9", 16], // AWS
  ["AIza|ya29\\.|GOCSPX-", "\\w-", 24], // Google
  ["gl(?:rt|dt|ptt)-", "\\w-", 20], // GitLab
  ["xox[abeprs]-|xapp-", "\\w-", 10], // Slack
  ["hooks\\.slack\\.com/services/", "\\w/", 20],
  ["[sr]k_(?:live|test)_|whsec_", "A-Za-z0-9", 16], // Stripe
  ["sk-", "\\w-", 20], // OpenAI and those that follow it
  ["SG\\.", "\\w.-", 40], // SendGrid
  ["dop_v1_", "A-Za-z0-9", 30], // DigitalOcean
  ["pypi-|hv[sb]\\.", "\\w-", 24], // PyPI, Vault
];

/** How secretlint begins the pattern of a key that has a prefix. */
const NOT_IN_A_WORD = String.raw`(?<!\p{L})`;
const LITERAL_PREFIX = /^(?:\(\?:[\w|]+\)|\\\.|[\w-])+/;
const IN_KEY = String.raw`[\w+/-]`;
/** Vendors change the length of their keys more often than the prefix. */
const OF_ANOTHER_LENGTH = String.raw`(?=[A-Za-z0-9]{16})(?=[A-Za-z]{0,40}\d)${IN_KEY}+`;

let keys: RegExp | undefined;

export function maskVendorKeys(text: string): string {
  keys ??= new RegExp([...OTHER_KEYS.map(otherKey), ...secretlintPatterns().flatMap(secretlintKey)].join("|"), "gu");
  return text.replace(keys, REDACTED);
}

/** The prefix comes first and the lookbehind second, so that the search can skip ahead. */
function prefixed(prefix: string, bodies: string[]): string {
  return `(?:${prefix})(?<=${KEY_START}(?:${prefix}))(?:${bodies.join("|")})`;
}

function otherKey([prefix, characters, length]: (typeof OTHER_KEYS)[number]): string {
  const [one, hasCapitalOrDigit] = [`[${characters}]`, `(?=[${characters}]{0,${length}}?[A-Z0-9])`];
  return prefixed(prefix, [`${hasCapitalOrDigit}${one}{${length},}`, `${one}{1,${length}}(?=${CUT})`]);
}

function secretlintKey({ source }: RegExp): string[] {
  if (!source.startsWith(NOT_IN_A_WORD)) return [];
  const pattern = source.slice(NOT_IN_A_WORD.length).replace(/\((?:\?<\w+>|(?!\?))/g, "(?:");
  const prefix = LITERAL_PREFIX.exec(pattern)?.[0];
  if (prefix === undefined) return [];
  return [prefixed(prefix, [pattern.slice(prefix.length), OF_ANOTHER_LENGTH, `${IN_KEY}{1,400}(?=${CUT})`])];
}

/**
 * Secretlint reports only whole keys, and does not export its patterns. So each rule is run once on a stand-in for
 * a file's text, which notes what it is searched with. The version is pinned, and a test has a key of each vendor.
 */
function secretlintPatterns(): RegExp[] {
  const patterns: RegExp[] = [];
  const content = {
    matchAll(pattern: RegExp) {
      patterns.push(pattern);
      return [];
    },
  };
  const context = { createTranslator: () => () => "" };
  // The casts are for the stand-ins, which have only what a rule uses when it finds nothing.
  for (const rule of rules) rule.create(context as never, {}).file?.({ content } as never);
  return patterns;
}
