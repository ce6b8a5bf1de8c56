import { CUT, REDACTED } from "./marks.js";
import { holdsSecret, isDistinctive } from "./names.js";
import { passwordInUrl } from "./urls.js";

const MAX_KNOWN = 256;
const MAX_WITH_MORE = 2048;
const MIN_PREFIX_CHARS = 3;
const CUTS = new RegExp(CUT, "g");

/** Secrets that were seen in a target's environment. They are found wherever they turn up, with or without a name. */
export class KnownSecrets {
  /** The longest first, as one may contain another. */
  private values: string[] = [];

  learn(environment: Readonly<Record<string, string | undefined>>): void {
    this.values = longestFirst([...secretsOfEnvironment(environment), ...this.values], MAX_KNOWN);
  }

  /** A copy that knows these too, also as Python writes them in a string or in bytes. */
  with(secrets: readonly string[]): KnownSecrets {
    const copy = new KnownSecrets();
    const spellings = secrets.filter(isDistinctive).flatMap((secret) => {
      const escaped = secret.replaceAll("\\", "\\\\");
      const bytes = Buffer.from(escaped)
        .toString("latin1")
        .replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
      return [secret, escaped, escaped.replaceAll("'", "\\'"), bytes];
    });
    copy.values = longestFirst([...this.values, ...spellings], MAX_WITH_MORE);
    return copy;
  }

  mask(text: string): string {
    if (this.values.length === 0) return text;
    const whole = this.values.reduce((rest, value) => rest.replaceAll(value, REDACTED), text);
    let [result, from] = ["", 0];
    for (const { index } of whole.matchAll(CUTS)) {
      const piece = whole.slice(from, index);
      const length = Math.max(...this.values.map((value) => trailingPrefixLength(piece, value)));
      result += length > 0 ? piece.slice(0, -length) + REDACTED : piece;
      from = index;
    }
    return result + whole.slice(from);
  }
}

export function secretsOfEnvironment(environment: Readonly<Record<string, string | undefined>>): string[] {
  return Object.entries(environment)
    .map(([name, value = ""]) => (holdsSecret(name, value) ? value : (passwordInUrl(value) ?? "")))
    .filter(isDistinctive);
}

function longestFirst(values: string[], most: number): string[] {
  return [...new Set(values)].slice(0, most).sort((a, b) => b.length - a.length);
}

/** The length of the longest prefix of the secret that the text ends with, or 0 if it is too short to tell. */
function trailingPrefixLength(text: string, secret: string): number {
  const start = secret.slice(0, MIN_PREFIX_CHARS);
  for (let at = text.indexOf(start, text.length - secret.length); at >= 0; at = text.indexOf(start, at + 1)) {
    if (secret.startsWith(text.slice(at))) return text.length - at;
  }
  return 0;
}
