import type { SyntaxNode } from "@lezer/common";
import { childrenOf, type PythonFile } from "./python-file.js";

export interface FunctionSpan {
  /** Qualified by the enclosing classes and functions, such as `Cart.total`. */
  name: string;
  /** The line of the first decorator, or else of `def`. */
  firstLine: number;
  /** The line of `def`. */
  line: number;
  /** Where a breakpoint stops each call: the first statement that compiles to code. */
  bodyLine: number;
  lastLine: number;
}

/** Every function and method, outer ones first. Overload signatures never run, and are left out. */
export function functionsOf(file: PythonFile): FunctionSpan[] {
  const found: FunctionSpan[] = [];
  const visit = (node: SyntaxNode, scope: string): void => {
    if (node.name === "FunctionDefinition" || node.name === "ClassDefinition") {
      const name = scope + definedName(file, node);
      if (node.name === "FunctionDefinition" && !isOverload(file, node)) {
        const firstLine = file.lineOf(node.parent?.name === "DecoratedStatement" ? node.parent : node);
        found.push({
          name,
          firstLine,
          line: file.lineOf(node),
          bodyLine: bodyLine(file, node),
          lastLine: file.lastLineOf(node),
        });
      }
      const body = node.getChild("Body");
      if (body) visit(body, `${name}.`);
    } else if (/^(Script|(Match)?Body|MatchClause|(Decorated|If|Try|With|For|While|Match)Statement)$/.test(node.name)) {
      for (const child of childrenOf(node)) visit(child, scope);
    }
  };
  visit(file.top, "");
  return found;
}

/** The innermost function that holds the line. */
export function functionAt(functions: readonly FunctionSpan[], line: number): FunctionSpan | undefined {
  return functions.findLast((span) => span.line <= line && line <= span.lastLine);
}

export function definedName(file: PythonFile, definition: SyntaxNode): string {
  const name = definition.getChild("VariableName");
  return name ? file.textOf(name) : "";
}

export function bodyLine(file: PythonFile, definition: SyntaxNode): number {
  return file.lineOf(firstExecutable(definition.getChild("Body")) ?? definition);
}

function firstExecutable(body: SyntaxNode | null): SyntaxNode | undefined {
  const first = body ? childrenOf(body).find(compilesToCode) : undefined;
  // Whether `try:` itself raises a line event depends on the Python version.
  return first?.name === "TryStatement" ? (firstExecutable(first.getChild("Body")) ?? first) : first;
}

function compilesToCode(node: SyntaxNode): boolean {
  if (node.name === "ExpressionStatement") return !/^(Continued)?String$/.test(node.firstChild?.name ?? "");
  if (node.name === "AssignStatement") return node.getChild("AssignOp") !== null;
  return node.name !== "ScopeStatement" && node.type.is("Statement");
}

function isOverload(file: PythonFile, definition: SyntaxNode): boolean {
  const decorators = definition.parent?.getChildren("Decorator") ?? [];
  return decorators.some((decorator) => /^@(\w+\.)?overload\s*$/.test(file.textOf(decorator)));
}
