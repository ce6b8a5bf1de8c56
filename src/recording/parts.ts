/** A recording has each value as text. This finds the fields, keys and items in such a text, so that it can be opened. */
import { REDACTED } from "../redacted.js";
import type { Value } from "./replay.js";

const TOKEN = /b?"(?:[^"\\]|\\.)*"?|b?'(?:[^'\\]|\\.)*'?|\[redacted\]|<[^<>]*>|, |: |[^"'<,:()[\]{}]+|./gs;

export interface Part {
  name: string;
  value: string;
}

export function partsOf(text: string): Part[] {
  const [, opening, inside] = /^[\w.]*([([{])(.*?)(?:[)\]}]|\.\.\.(?: \(\d+ items\))?)$/s.exec(text) ?? [];
  if (!inside || text === REDACTED || /^(Decimal|UUID|date|datetime|time|timedelta)\(/.test(text)) return [];
  const pieces = [{ key: "", text: "" }];
  let depth = 0;
  for (const [token] of inside.matchAll(TOKEN)) {
    const last = pieces.at(-1) ?? { key: "", text: "" };
    depth += Number(/^[([{]$/.test(token)) - Number(/^[)\]}]$/.test(token));
    if (depth === 0 && token === ", ") pieces.push({ key: "", text: "" });
    else if (depth === 0 && token === ": " && opening === "{" && !last.key)
      Object.assign(last, { key: last.text, text: "" });
    else last.text += token;
  }
  // A subclass of a container is written around its plain form.
  if (pieces.length === 1 && /^\w/.test(text) && /^[[{]/.test(inside)) return partsOf(inside);
  return pieces.map(({ key, text }, index) => {
    const [, field, value] = /^(\w+)=(.*)$/s.exec(text) ?? [];
    return !key && field && value
      ? { name: field, value }
      : { name: key || String(index), value: text.replace(/,$/, "") };
  });
}

/** Follows a path such as `order.items[0]['sku']` through the recorded texts. Undefined where they do not have it. */
export function lookUp(values: readonly Value[], path: string): string | undefined {
  const starts = values.filter(({ name }) => path.startsWith(name) && /^([.[]|$)/.test(path.slice(name.length)));
  const [start] = starts.sort((a, b) => b.name.length - a.name.length);
  let [rest, text] = [path.slice(start?.name.length), start?.value];
  while (rest && text !== undefined) {
    const [whole = rest, field, key = ""] = /^(?:\.(\w+)|\[([^\]]+)\])/.exec(rest) ?? [];
    const name = field ?? key.replace(/^"(.*)"$/, "'$1'");
    text = partsOf(text).find((part) => part.name === name)?.value;
    rest = rest.slice(whole.length);
  }
  return text;
}
