import type { Definition } from "../../syntax/declarations.js";
import type { CallExpression, Expression } from "../../syntax/expressions.js";

/** What names stand for, in one call of a function or one iteration of a loop. */
export type Values = Map<string, Expression>;

type Name = Extract<Expression, { kind: "name" }>;

/** `*args` and `**kwargs` are bound to the part of the call that they collect, under this callee. */
const COLLECTED: Expression = { kind: "other" };

function mapNames(expression: Expression, replace: (name: Name) => Expression): Expression {
  const inner = (each: Expression) => mapNames(each, replace);
  switch (expression.kind) {
    case "name":
      return replace(expression);
    case "attribute":
    case "subscript":
      return { ...expression, of: inner(expression.of) };
    case "list":
    case "sum":
      return { ...expression, items: expression.items.map(inner).flatMap(spread) };
    case "dict":
      return { ...expression, entries: expression.entries.map(([key, value]) => [inner(key), inner(value)]) };
    case "call":
      return mapCall(expression, inner);
    default:
      return expression;
  }
}

function mapCall(call: CallExpression, inner: (each: Expression) => Expression): CallExpression {
  const args = call.args.map(inner);
  const own = [...call.keywords].map(([name, value]) => [name, inner(value)] as const);
  const keywords = new Map([...args.flatMap((arg) => (isCollected(arg) ? [...arg.keywords] : [])), ...own]);
  return { ...call, callee: inner(call.callee), args: args.flatMap(spread), keywords };
}

function isCollected(expression: Expression): expression is CallExpression {
  return expression.kind === "call" && expression.callee === COLLECTED;
}

/** The arguments that `*args` stands for, or else the expression alone. */
export function spread(expression: Expression): Expression[] {
  return isCollected(expression) ? expression.args : [expression];
}

/** The expression with its names tied to where it was written, so that it means the same anywhere else. */
export function tiedTo(expression: Expression, site: NonNullable<Name["site"]>): Expression {
  return mapNames(expression, (name) => (name.site ? name : { ...name, site }));
}

export function substituted(expression: Expression, values: Values): Expression {
  return mapNames(expression, (name) => (name.site ? undefined : values.get(name.name)) ?? name);
}

/** Binds a function's parameters as Python would, to the arguments of a call that is written at `site`. */
export function valuesOf({ parameters }: Definition, written: CallExpression, site: NonNullable<Name["site"]>): Values {
  const call = mapCall(written, (each) => tiedTo(each, site));
  const isMethod = /^(?:self|cls)$/.test(parameters[0]?.name ?? "");
  const args = isMethod && call.callee.kind === "attribute" ? [call.callee.of, ...call.args] : [...call.args];
  const keywords = new Map(call.keywords);
  const values: Values = new Map();
  for (const { name, stars, fallback } of parameters) {
    const collected = {
      ...call,
      callee: COLLECTED,
      args: stars === 1 ? args.splice(0) : [],
      keywords: stars === 2 ? keywords : new Map(),
    };
    const value = stars > 0 ? collected : (keywords.get(name) ?? args.shift() ?? fallback);
    keywords.delete(name);
    if (value) values.set(name, value);
  }
  return values;
}
