const AFTER_PREFIX = /(?:> )?File "[^"]+", line \d+(?:, in(?: \S+)?)?$|\+ Exception Group Traceback/;
const VARYING_WORD = /^(?:std(?:out|err)|debug|info|warn(?:ing)?|error|critical|default)$/i;
const MAX_PREFIX_CHARS = 300;

/**
 * What a logger or a viewer puts before each line of a traceback. It is learnt from a frame's line, so it can have any
 * form. The spaces after it are left on the line, as a part of its indentation.
 */
export class LinePrefix {
  private pattern: RegExp | undefined;

  forget(): void {
    this.pattern = undefined;
  }

  /** The line without the prefix. Undefined if it has none. */
  strip(text: string): string | undefined {
    const known = this.pattern?.exec(text);
    const rest = known ? text.slice(known[0].length) : text;
    const at = rest.includes('File "') || rest.includes("+ Exception") ? rest.search(AFTER_PREFIX) : -1;
    // An exception group's margin is no prefix.
    if (at < 0 || at > MAX_PREFIX_CHARS || /^[\s|>]*$/.test(rest.slice(0, at))) return known ? rest : undefined;
    const prefix = text.slice(0, text.length - rest.length + at).trimEnd();
    this.pattern = patternOf(prefix);
    return text.slice(prefix.length);
  }
}

/** Numbers and ids vary from line to line. So do levels and streams, which say nothing unless a number is beside them. */
function patternOf(prefix: string): RegExp {
  const hasNumber = /\d/.test(prefix);
  const parts = prefix.trimStart().replace(/\w+|\s+|[^\w\s]/g, (token) => {
    if (/\d/.test(token)) return /^\d+$/.test(token) ? String.raw`\d+` : String.raw`\w+`;
    if (/\s/.test(token)) return String.raw`\s+`;
    if (/\w/.test(token)) return hasNumber && VARYING_WORD.test(token) ? "[A-Za-z]{4,8}" : token;
    return `\\${token}`;
  });
  return new RegExp(String.raw`^\s*${parts}${/\w$/.test(prefix) ? String.raw`(?=\s|$)` : ""}`);
}
