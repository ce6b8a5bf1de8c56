import { highlightCode, tagHighlighter, tags } from "@lezer/highlight";
import { parser } from "@lezer/python";
import { colours } from "../terminal.js";

const PAINTS: Record<string, (text: string) => string> = {
  keyword: colours.magenta,
  text: colours.green,
  constant: colours.yellow,
  call: colours.blue,
  comment: colours.dim,
};

const highlighter = tagHighlighter([
  { tag: tags.keyword, class: "keyword" },
  { tag: tags.string, class: "text" },
  { tag: [tags.number, tags.bool, tags.null], class: "constant" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName), tags.className], class: "call" },
  { tag: tags.comment, class: "comment" },
]);

/** Colours one line of Python. */
export function highlight(code: string): string {
  if (!colours.isColorSupported) return code;
  let painted = "";
  const add = (text: string, kind: string) => {
    painted += PAINTS[kind]?.(text) ?? text;
  };
  highlightCode(code, parser.parse(code), highlighter, add, () => add("\n", ""));
  return painted;
}

/** Colours numbered lines, as a capture's `source` has them. */
export function highlightExcerpt(excerpt: string): string {
  return excerpt.replace(/^([> ] +\d+ \|)(.*)$/gm, (_, gutter: string, code: string) => {
    return (gutter.startsWith(">") ? colours.bold(colours.red(gutter)) : colours.dim(gutter)) + highlight(code);
  });
}
