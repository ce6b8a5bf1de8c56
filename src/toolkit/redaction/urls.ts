import { CUT, REDACTED } from "./marks.js";

/** Masks the credentials that a URL holds before its `@`. */

const IN_URL = String.raw`[^\s/"'\\]`;
const NOT_A_PLACEHOLDER = String.raw`(?![{$%][{(s\w]*[})]?s?@)`;
const PASSWORD = new RegExp(
  String.raw`(://[^\s/"'\\:]{0,200}:)${NOT_A_PLACEHOLDER}(?:${IN_URL}{1,500}(?=@)|(?!\d+[/?])[^\s@"'\\]{1,200}(?=@[\w.-]+[:/])|${IN_URL}{1,500}?(?=${CUT}))`,
  "g",
);
/** With no scheme: the `netloc` of a parsed URL, and the form that Go's MySQL driver takes. */
const PASSWORD_IN_PART = new RegExp(
  String.raw`(netloc\\{0,3}["']?(?:=|: ?)b?\\{0,3}["'][^\s/"'\\:]{0,200}:)(?:${IN_URL}{1,500}(?=@)|${IN_URL}{1,500}?(?=${CUT}))|((?<![\w.-])[\w.-]{1,100}:)${NOT_A_PLACEHOLDER}${IN_URL}{1,200}(?=@(?:tcp|unix)\()`,
  "g",
);
/**
 * A key given as the URL's user name: a long one, that of a Sentry DSN, or one that is cut before its `@` can be seen.
 */
const KEY = new RegExp(
  [
    String.raw`(?<=://)[\w-]{20,200}(?=@)`,
    String.raw`(?<=https?://)\w{1,200}(?=@[\w.-]{0,100}sentry|@[\w.:-]{1,200}/(?:[\w-]{1,50}/)?\d+(?![\w/.-]))`,
    String.raw`(?<=https?://)(?:(?=\w{0,200}?[A-Z\d])\w{1,200}|[a-f]{1,32})(?=(?:@[\w.:/-]{0,200}?)?${CUT})`,
  ].join("|"),
  "g",
);

export function maskUrls(text: string): string {
  const whole = text.includes("://") ? text.replace(PASSWORD, `$1${REDACTED}`).replace(KEY, REDACTED) : text;
  return /netloc|@(?:tcp|unix)\(/.test(whole) ? whole.replace(PASSWORD_IN_PART, `$1$2${REDACTED}`) : whole;
}

/** Masks the repr of a value that is known to be a URL's `netloc`. */
export function maskNetloc(repr: string): string {
  return maskUrls(`netloc=${repr}`).slice("netloc=".length);
}

export function passwordInUrl(text: string): string | undefined {
  return /:\/\/[^\s/:]{0,200}:([^\s/]{1,500})@/.exec(text)?.[1];
}
