export { REDACTED } from "../../redacted.js";

/** A pattern for the ellipsis that follows text that was cut short. */
export const CUT = String.raw`(?:\.\.\.|…)`;

/** A pattern for where a key may start: not inside a word, though it may follow an escape such as `\n` or `%20`. */
export const KEY_START = String.raw`(?<=^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2})`;
