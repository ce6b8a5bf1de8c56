import type { SyntaxNode } from "@lezer/common";
import { callOf, type Expression, expressionOf } from "./expressions.js";
import { bodyLine, definedName } from "./functions.js";
import { childrenOf, type PythonFile } from "./python-file.js";

export interface Definition {
  kind: "function" | "class";
  /** Qualified by the enclosing classes and functions, such as `Cart.total`. */
  name: string;
  /** The name of what encloses it; empty at the top of the module. */
  scope: string;
  line: number;
  bodyLine: number;
  decorators: Expression[];
  bases: Expression[];
  parameters: Parameter[];
  /** What a function's last `return` gives. */
  returns?: Expression;
}

export interface Parameter {
  name: string;
  /** 1 for `*args`, and 2 for `**kwargs`. */
  stars: number;
  fallback?: Expression;
}

/** `module` starts with dots where the import is relative. */
export type Binding =
  | Definition
  | { kind: "import"; module: string; member?: string }
  | { kind: "value"; value: Expression; scope: string };

/** An expression that is evaluated as a statement, returned, or assigned to `target`. */
export interface Statement {
  scope: string;
  target?: string | undefined;
  value: Expression;
  /** The innermost `for` that it is in. */
  loop?: { names: string[]; over: Expression } | undefined;
}

export interface Declarations {
  /** By name with its scope, such as `create_app.app`. */
  bindings: Map<string, Binding>;
  definitions: Definition[];
  statements: Statement[];
  starImports: string[];
}

export function scoped(scope: string, name: string): string {
  return scope === "" ? name : `${scope}.${name}`;
}

/** Collects a module's definitions, imports, assignments and calls, from every branch, without running it. */
export function declarationsOf(file: PythonFile): Declarations {
  const found: Declarations = { bindings: new Map(), definitions: [], statements: [], starImports: [] };
  const visit = (node: SyntaxNode, owner: Definition | undefined, loop?: Statement["loop"]): void => {
    const scope = owner?.name ?? "";
    const children = childrenOf(node);
    if (node.name === "FunctionDefinition" || node.name === "ClassDefinition") {
      const definition = definitionOf(file, node, scope);
      found.bindings.set(definition.name, definition);
      found.definitions.push(definition);
      for (const body of node.getChildren("Body")) visit(body, definition);
    } else if (node.name === "ImportStatement") {
      readImport(
        children.map((child) => file.textOf(child)),
        scope,
        found,
      );
    } else if (/^(Assign|Update|Expression|Return)Statement$/.test(node.name)) {
      const last = children.findLast((child) => child.type.is("Expression"));
      const [first] = children;
      const value = expressionOf(file, last);
      const target = first?.name === "VariableName" && first !== last ? scoped(scope, file.textOf(first)) : undefined;
      // The first assignment is kept: later ones, such as `app = Middleware(app)`, mostly wrap it.
      if (target && node.name === "AssignStatement" && found.bindings.get(target)?.kind !== "value") {
        found.bindings.set(target, { kind: "value", value, scope });
      }
      if (owner && node.name === "ReturnStatement") owner.returns = value;
      found.statements.push({ scope, target, value, loop });
    } else if (node.name === "ForStatement") {
      const keyword = children.findIndex((child) => child.name === "in");
      const names: string[] =
        children
          .slice(0, keyword)
          .map((child) => file.textOf(child))
          .join(" ")
          .match(/\w+/g) ?? [];
      const own = { names: names.slice(names.indexOf("for") + 1), over: expressionOf(file, children[keyword + 1]) };
      for (const body of node.getChildren("Body")) visit(body, owner, own);
    } else if (/^(Script|Body|StatementGroup|(Decorated|If|Try|With)Statement)$/.test(node.name)) {
      for (const child of children) visit(child, owner, loop);
    }
  };
  visit(file.top, undefined);
  return found;
}

function definitionOf(file: PythonFile, node: SyntaxNode, scope: string): Definition {
  const bases = node.getChild("ArgList");
  return {
    kind: node.name === "ClassDefinition" ? "class" : "function",
    name: scoped(scope, definedName(file, node)),
    scope,
    line: file.lineOf(node),
    bodyLine: bodyLine(file, node),
    decorators: (node.parent?.getChildren("Decorator") ?? []).map((decorator) => decoratorOf(file, decorator)),
    bases: bases ? callOf(file, { kind: "other" }, bases).args : [],
    parameters: parametersOf(file, node.getChild("ParamList")),
  };
}

function parametersOf(file: PythonFile, list: SyntaxNode | null): Parameter[] {
  const parameters: Parameter[] = [];
  let before = "";
  for (const child of list ? childrenOf(list) : []) {
    const last = parameters.at(-1);
    if (before === "=" && last) last.fallback = expressionOf(file, child);
    else if (child.name === "VariableName")
      parameters.push({ name: file.textOf(child), stars: ["*", "**"].indexOf(before) + 1 });
    before = file.textOf(child);
  }
  return parameters;
}

function decoratorOf(file: PythonFile, decorator: SyntaxNode): Expression {
  const [first = "", ...rest] = decorator.getChildren("VariableName").map((name) => file.textOf(name));
  const callee = rest.reduce<Expression>((of, name) => ({ kind: "attribute", of, name }), {
    kind: "name",
    name: first,
  });
  const args = decorator.getChild("ArgList");
  return args ? callOf(file, callee, args) : callee;
}

function readImport(tokens: readonly string[], scope: string, found: Declarations): void {
  const keyword = tokens.indexOf("import");
  const from = tokens.slice(1, Math.max(1, keyword)).join("");
  const clauses = tokens
    .slice(keyword + 1)
    .map((token) => (token === "as" ? " " : token.replace(/[()]/, "")))
    .join("");
  for (const [name = "", alias] of clauses.split(",").map((clause) => clause.split(" "))) {
    const [top = ""] = name.split(".");
    if (name === "*") found.starImports.push(from);
    else if (from !== "")
      found.bindings.set(scoped(scope, alias ?? name), { kind: "import", module: from, member: name });
    else found.bindings.set(scoped(scope, alias ?? top), { kind: "import", module: alias ? name : top });
  }
}
