/** Shortens a text to about `chars`, and ends it with `...`. A `[redacted]` is never cut in two. */
export function cut(text: string, chars: number): string {
  return text.length <= chars + "...".length ? text : `${text.slice(0, chars).replace(/\[[a-z]*$/, "")}...`;
}
