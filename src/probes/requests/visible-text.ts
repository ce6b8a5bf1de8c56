/** The words that a reader would see in a response. Only HTML loses anything but white space. */
export function visibleText(body: string): string {
  const isHtml = /^\s*<(!doctype html|html|head|body|h1|title|div|p)\b/i.test(body);
  // A body is cut short, so its last element or tag may have no end.
  const text = isHtml ? body.replace(/<(style|script|svg)\b.*?(<\/\1>|$)|<!--.*?(-->|$)|<[^<>]*(>|$)/gis, " ") : body;
  return text.replace(/\s+/g, " ").trim();
}
