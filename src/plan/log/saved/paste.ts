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

/** A line without what a web page or a message put around and into it. Undefined if nothing of it is the log's. */
export function withoutMarkup(line: string, previous: string): string | undefined {
  // loguru marks one frame of a traceback with the sign that Markdown quotes with.
  const isMarkedFrame = line.startsWith('> File "') && !previous.startsWith(">");
  let text = isMarkedFrame ? line : line.replace(QUOTE, "");
  if (text.length < 20 && NOT_OF_THE_LOG.test(text)) return undefined;
  if (text.includes("&") && !text.includes('"'))
    text = text.replace(/&(quot|#34|#39|#x27|lt|gt|amp);/g, (entity, name: string) => ENTITIES[name] ?? entity);
  return text.includes("“") && !text.includes('"') ? text.replace(/[“”]/g, '"').replace(/[‘’]/g, "'") : text;
}
