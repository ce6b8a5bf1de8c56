import type { SyntaxNode } from "@lezer/common";
import { parser } from "@lezer/python";

/** Parsed Python source. Parsing never fails: what is not Python becomes error nodes, and the rest stays usable. */
export class PythonFile {
  readonly top: SyntaxNode;
  private readonly text: string;
  private readonly lineStarts = [0];

  constructor(source: string) {
    this.text = source.replace(/\r\n?/g, "\n");
    this.top = parser.parse(this.text).topNode;
    for (let at = this.text.indexOf("\n"); at >= 0; at = this.text.indexOf("\n", at + 1)) this.lineStarts.push(at + 1);
  }

  textOf(node: SyntaxNode): string {
    return this.text.slice(node.from, node.to);
  }

  /** Lines count from 1. */
  lineOf(node: SyntaxNode): number {
    return this.lineAt(node.from);
  }

  lastLineOf(node: SyntaxNode): number {
    return this.lineAt(node.from + Math.max(0, this.textOf(node).trimEnd().length - 1));
  }

  private lineAt(offset: number): number {
    let [low, high] = [0, this.lineStarts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((this.lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  }
}

/** A node's children, without comments. */
export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) {
    if (child.name !== "Comment") children.push(child);
  }
  return children;
}
