/** Which names hold secrets. The agent's `values/names.py` has the same rule, and one list of cases tests both. */

const MAX_NAME_CHARS = 100;
const WORD = /[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g;

const SECRET = anyOf(
  /(pass(word|wd|phrase|code)s?|secrets?|token|cookies?|credentials?|authorization|sessionid)_/,
  /_(creds|jwt|bearer|otp|totp|cvv)_/,
  /(api|secret|private|priv|access|account|signing|encryption|master|license|auth|session|hmac|ssh)_?keys?_/,
  /_(api|access|refresh|auth)_tokens_/,
  /_(db|database|smtp|mail|email|user|admin|root|mysql|pg|postgres|redis|default)_?(pass|pwd|pw)_/,
  /_auth_(header_)?$/,
  /_(amz|goog)_signature_/,
);

/** A name that ends so, such as `token_count`, tells about a secret without holding it. */
const ABOUT_A_SECRET = anyOf(
  /_(count|len|length|size|limit|usage|index|id|ids|name|names|type|kind|field|fields|file|path|dir|url|uri|endpoint)_$/,
  /_(ttl|age|at|in|expiry|expires|lifetime|timeout|seconds|minutes|days|enabled|required|policy|validators|domain)_$/,
  /_(error|exception|class|service|client|provider|form|view)_$/,
);

/** Takes snake case, camel case, headers and options alike. */
export function isSecretName(name: string): boolean {
  if (name.length > MAX_NAME_CHARS) return false;
  const words = `_${(name.match(WORD) ?? []).join("_").toLowerCase()}_`;
  return SECRET.test(words) && !ABOUT_A_SECRET.test(words);
}

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"));
}
