import type { Entry, Stage, StageOutput } from "./entry.js";

const QUOTE = /^(?: {0,3}> ?)+/;
/** A code fence, or the label that a viewer puts on a line of its own. */
const NOT_OF_THE_LOG = /^(?:```\w*|~~~[a-z]+|\{code[:\w]*\}|\{noformat\}|std(?:out|err)),?\s*$/i;
const ENTITIES: Readonly<Record<string, string>> = {
  quot: '"',
  "#34": '"',
  "#39": "'",
  "#x27": "'",
  lt: "<",
  gt: ">",
  amp: "&",
};

const BLOCK_INDENT = "    ";

/** Takes off what a web page or a message put around a log's lines, and into them. */
export class Paste implements Stage {
  private wasQuoted = false;
  /** Whether every line so far is indented, as in Markdown's block of code. */
  private isInBlock = true;

  constructor(private readonly output: StageOutput) {}

  push(entry: Entry): void {
    let { text } = entry;
    // loguru marks one frame of a traceback with the sign that Markdown quotes with.
    const quote = this.wasQuoted || !text.startsWith('> File "') ? QUOTE.exec(text) : null;
    this.wasQuoted = quote !== null;
    if (quote) text = text.slice(quote[0].length);
    this.isInBlock &&= text === "" || text.startsWith(BLOCK_INDENT);
    if (this.isInBlock) text = text.slice(BLOCK_INDENT.length);
    if (text.length < 20 && NOT_OF_THE_LOG.test(text)) return;
    entry.text = text.includes('"') || !/[&“]/.test(text) ? text : withPlainCharacters(text);
    this.output.push(entry);
  }

  end(): void {}
}

/** Undoes HTML's escapes and a forum's typographic quotes. */
function withPlainCharacters(text: string): string {
  const plain = text.replace(/&(quot|#34|#39|#x27|lt|gt|amp);/g, (entity, name: string) => ENTITIES[name] ?? entity);
  return plain.replace(/[“”]/g, '"').replace(/[‘’]/g, "'");
}
