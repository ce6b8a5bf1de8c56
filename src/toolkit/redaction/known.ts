import { CUT, REDACTED } from "./marks.js";
import { holdsSecret, isDistinctive } from "./names.js";
import { passwordInUrl } from "./urls.js";

const MAX_KNOWN = 256;
const MIN_PREFIX_CHARS = 3;
const CUTS = new RegExp(CUT, "g");

/** Secrets that were seen in a target's environment. They are found wherever they turn up, with or without a name. */
export class KnownSecrets {
  /** The longest first, as one may contain another. */
  private values: string[] = [];

  learn(environment: Readonly<Record<string, string | undefined>>): void {
    const found = Object.entries(environment)
      .map(([name, value = ""]) => (holdsSecret(name, value) ? value : (passwordInUrl(value) ?? "")))
      .filter(isDistinctive);
    this.values = [...new Set([...found, ...this.values])].slice(0, MAX_KNOWN).sort((a, b) => b.length - a.length);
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

/** The length of the longest prefix of the secret that the text ends with, or 0 if it is too short to tell. */
function trailingPrefixLength(text: string, secret: string): number {
  const start = secret.slice(0, MIN_PREFIX_CHARS);
  for (let at = text.indexOf(start, text.length - secret.length); at >= 0; at = text.indexOf(start, at + 1)) {
    if (secret.startsWith(text.slice(at))) return text.length - at;
  }
  return 0;
}
