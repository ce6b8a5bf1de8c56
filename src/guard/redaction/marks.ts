/** What stands in for a secret. The agent uses the same text. */
export const REDACTED = "[redacted]";

/** A pattern for what follows text that was cut short. */
export const CUT = String.raw`(?:\.\.\.|…)`;
