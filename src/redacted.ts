/** What stands in for a secret. The agent uses the same text. */
export const REDACTED = "[redacted]";
