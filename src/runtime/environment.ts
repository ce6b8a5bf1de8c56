/** Reads entries of the form `NAME=value`. */
export function parseEnvironment(entries: readonly string[]): Record<string, string> {
  return Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2)));
}
