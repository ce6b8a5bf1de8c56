import { CUT, REDACTED } from "./marks.js";
import { isSecretName } from "./names.js";

const MAX_KNOWN = 256;
const SHORTEST_START = 3;
/** A value such as "postgres" or "changeme" is also a word, and hiding it everywhere would hide much else. */
const DISTINCTIVE = /^(?=.{8})(?=.*[0-9]|.*[a-z].*[A-Z]|.{20})(?!\/)/s;
const CUTS = new RegExp(CUT, "g");

/** Secrets that were seen in a target's environment. They are found wherever they turn up, with or without a name. */
export class KnownSecrets {
  /** The longest first, as one may contain another. */
  private values: string[] = [];

  learn(environment: Readonly<Record<string, string | undefined>>): void {
    const found = Object.entries(environment).flatMap(([name, value = ""]) =>
      isSecretName(name) && DISTINCTIVE.test(value.slice(0, 40)) ? [value] : [],
    );
    this.values = [...new Set([...found, ...this.values])].slice(0, MAX_KNOWN).sort((a, b) => b.length - a.length);
  }

  mask(text: string): string {
    if (this.values.length === 0) return text;
    const whole = this.values.reduce((rest, value) => rest.replaceAll(value, REDACTED), text);
    let [result, from] = ["", 0];
    for (const { index } of whole.matchAll(CUTS)) {
      const piece = whole.slice(from, index);
      const length = Math.max(...this.values.map((value) => startAtEnd(piece, value)));
      result += length > 0 ? piece.slice(0, -length) + REDACTED : piece;
      from = index;
    }
    return result + whole.slice(from);
  }
}

/** How much of the secret's start the text ends with. */
function startAtEnd(text: string, secret: string): number {
  const start = secret.slice(0, SHORTEST_START);
  for (let at = text.indexOf(start, text.length - secret.length); at >= 0; at = text.indexOf(start, at + 1)) {
    if (secret.startsWith(text.slice(at))) return text.length - at;
  }
  return 0;
}
