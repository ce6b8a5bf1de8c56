import { type CallExpression, type Expression, lastName } from "../../syntax/expressions.js";

/** The placeholder for a part of a string that is known only at run time. */
export const UNKNOWN = "\u{fffc}";

/** The result of a call that paths are commonly built with. Undefined for any other. */
export function builtString(call: CallExpression, textOf: (expression: Expression) => string): string | undefined {
  const { callee, args, keywords } = call;
  const name = lastName(call);
  const receiver = callee.kind === "attribute" ? callee.of : undefined;
  if (
    /^(?:url_?path_?join|ujoin|urljoin)$/.test(name) ||
    (name === "join" && receiver && /path$/.test(lastName(receiver)))
  )
    return args
      .map(textOf)
      .join("/")
      .replace(/\/{2,}/g, "/");
  if (receiver === undefined) return undefined;
  if (name === "format") {
    const rest = [...args];
    return textOf(receiver).replace(/\{\{|\}\}|\{(\w*)\}/g, (mark, field?: string) => {
      const value = field === "" ? rest.shift() : (keywords.get(field ?? "") ?? args[Number(field)]);
      return field === undefined ? mark.slice(1) : value ? textOf(value) : UNKNOWN;
    });
  }
  if (name === "lower") return textOf(receiver).toLowerCase();
  if (!/^[lr]?strip$/.test(name)) return undefined;
  return textOf(receiver).replace(name === "strip" ? /^\/+|\/+$/g : name === "lstrip" ? /^\/+/ : /\/+$/, "");
}
