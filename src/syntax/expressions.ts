import type { SyntaxNode } from "@lezer/common";
import { childrenOf, type PythonFile } from "./python-file.js";

export interface CallExpression {
  kind: "call";
  callee: Expression;
  args: Expression[];
  keywords: Map<string, Expression>;
  line: number;
}

/** As much of an expression as is needed to follow declarations. An f-string is a `sum` of its parts. */
export type Expression =
  | CallExpression
  | { kind: "text"; text: string }
  | { kind: "boolean"; value: boolean }
  // `site` is set on a name that was moved out of the file and scope in which it is looked up.
  | { kind: "name"; name: string; site?: { file: string; scope: string } }
  | { kind: "subscript"; of: Expression }
  | { kind: "attribute"; of: Expression; name: string }
  | { kind: "list" | "sum"; items: Expression[] }
  | { kind: "dict"; entries: [Expression, Expression][] }
  | { kind: "lambda"; line: number }
  | { kind: "other" };

const OTHER: Expression = { kind: "other" };
const MAX_DEPTH = 40;
/** In an f-string: an escaped brace, or a replacement field. */
const BRACES = /\{\{|\}\}|\{[^{}]*\}/g;

export function expressionOf(file: PythonFile, node: SyntaxNode | null | undefined, depth = 0): Expression {
  if (!node || depth > MAX_DEPTH) return OTHER;
  const inner = (child: SyntaxNode | null | undefined) => expressionOf(file, child, depth + 1);
  const operands = () => childrenOf(node).filter((child) => child.type.is("Expression"));
  switch (node.name) {
    case "VariableName":
      return { kind: "name", name: file.textOf(node) };
    case "Boolean":
      return { kind: "boolean", value: file.textOf(node) === "True" };
    case "String":
      return { kind: "text", text: unquoted(file.textOf(node)) };
    case "FormatString": {
      const template = unquoted(file.textOf(node));
      const parts = template.split(BRACES);
      const marks = template.match(BRACES) ?? [];
      const values = node.getChildren("FormatReplacement").map((field) => inner(field.getChild("Expression")));
      const items = parts.flatMap((text, index): Expression[] => {
        const mark = marks[index] ?? "";
        return [
          { kind: "text", text },
          /^(\{\{|\}\}|)$/.test(mark) ? { kind: "text", text: mark.slice(1) } : (values.shift() ?? OTHER),
        ];
      });
      return { kind: "sum", items };
    }
    case "ContinuedString":
      return { kind: "sum", items: childrenOf(node).map(inner) };
    case "BinaryExpression": {
      const operator = node.getChild("ArithOp");
      const sign = operator && file.textOf(operator);
      if (sign !== "+" && sign !== "%") return OTHER;
      const items = operands().map(inner);
      return sign === "+" ? { kind: "sum", items } : interpolated(items[0], items[1]);
    }
    case "MemberExpression": {
      const property = node.getChild("PropertyName");
      return property
        ? { kind: "attribute", of: inner(node.firstChild), name: file.textOf(property) }
        : { kind: "subscript", of: inner(node.firstChild) };
    }
    case "CallExpression":
      return callOf(file, inner(node.firstChild), node.getChild("ArgList") ?? node, depth);
    case "ArrayExpression":
    case "TupleExpression":
    case "SetExpression":
      return { kind: "list", items: operands().map(inner) };
    case "DictionaryExpression": {
      const colons = childrenOf(node).filter((child) => child.name === ":");
      return { kind: "dict", entries: colons.map((colon) => [inner(colon.prevSibling), inner(colon.nextSibling)]) };
    }
    case "ParenthesizedExpression":
    case "AwaitExpression":
      return inner(operands()[0]);
    case "LambdaExpression":
      return { kind: "lambda", line: file.lineOf(node) };
    default:
      return OTHER;
  }
}

/** Reads `"/%s/items" % prefix` as a sum of its parts. */
function interpolated(template: Expression | undefined, given: Expression = OTHER): Expression {
  if (template?.kind !== "text") return OTHER;
  const values = given.kind === "list" ? given.items : [given];
  const items = template.text
    .split(/%(?:\(\w+\))?[sd]/)
    .flatMap((text, index): Expression[] => [
      ...(index === 0 ? [] : [values[index - 1] ?? OTHER]),
      { kind: "text", text },
    ]);
  return { kind: "sum", items };
}

export function callOf(file: PythonFile, callee: Expression, argList: SyntaxNode, depth = 0): CallExpression {
  const call: CallExpression = { kind: "call", callee, args: [], keywords: new Map(), line: file.lineOf(argList) };
  const children = childrenOf(argList);
  for (const [index, child] of children.entries()) {
    if (!child.type.is("Expression") || children[index + 1]?.name === "AssignOp") continue;
    const keyword = children[index - 1]?.name === "AssignOp" ? children[index - 2] : undefined;
    if (keyword) call.keywords.set(file.textOf(keyword), expressionOf(file, child, depth + 1));
    else call.args.push(expressionOf(file, child, depth + 1));
  }
  return call;
}

/** `c` for `a.b.c`, and for `a.b.c()`. */
export function lastName(expression: Expression): string {
  if (expression.kind === "call") return lastName(expression.callee);
  return expression.kind === "name" || expression.kind === "attribute" ? expression.name : "";
}

/** An argument by its position or by any of its names. A position of -1 is for one that can only be passed by name. */
export function argument(call: CallExpression, position: number, ...names: string[]): Expression | undefined {
  return names.map((name) => call.keywords.get(name)).find(Boolean) ?? call.args[position];
}

function unquoted(literal: string): string {
  const [opening = "", prefix = "", quote = ""] = /^(\w*)("""|'''|"|')/.exec(literal) ?? [];
  const body = literal.slice(opening.length, literal.length - quote.length);
  return /r/i.test(prefix) ? body : body.replace(/\\([\\"'])/g, "$1");
}
