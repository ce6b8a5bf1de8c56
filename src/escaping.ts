/**
 * What JSON and YAML leave as it is, although it can drive a terminal, reorder the text around it or not be seen: the
 * controls after the first 32, format characters such as U+202E, and the separators of lines and paragraphs.
 */
const HIDDEN = /[\x7F-\x9F\p{Cf}\p{Zl}\p{Zp}]/gu;

const hex = (code: number, digits: number) => code.toString(16).padStart(digits, "0");

/** JSON that shows all that it holds, and parses to the same value. */
export function escapedJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(HIDDEN, (character) =>
    character.replace(/./gs, (unit) => `\\u${hex(unit.charCodeAt(0), 4)}`),
  );
}

/** The same as YAML, where an escape counts only between double quotes. */
export async function escapedYaml(value: unknown): Promise<string> {
  const { Document, visit } = (await import("yaml")).default;
  const document = new Document(value);
  visit(document, {
    Scalar(_, scalar) {
      if (typeof scalar.value === "string" && scalar.value.search(HIDDEN) >= 0) scalar.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString().replace(HIDDEN, (character) => {
    const code = character.codePointAt(0) ?? 0;
    return code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`;
  });
}
