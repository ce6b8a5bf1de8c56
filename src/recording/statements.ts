import { cut } from "../cut.js";

const SHORT_COLUMNS = 20;

/** Cuts SQL to length. An ORM's list of columns is dropped first, since the table and the condition tell more. */
export function shortStatement(statement: string, chars: number): string {
  return statement.length <= chars ? statement : cut(withoutColumns(statement), chars);
}

function withoutColumns(statement: string): string {
  const start = /^SELECT(?: DISTINCT)? /i.exec(statement)?.[0];
  const from = start && ownFrom(statement);
  return from && from - start.length >= SHORT_COLUMNS ? `${start}...${statement.slice(from)}` : statement;
}

/** Where the FROM is that belongs to no subquery, function or quoted text. */
function ownFrom(statement: string): number | undefined {
  let depth = 0;
  for (const { 0: token, index } of statement.matchAll(/'[^']*'|"[^"]*"|[()]|(?<! DISTINCT) FROM(?= )/gi)) {
    if (token === "(") depth++;
    else if (token === ")") depth--;
    else if (depth === 0 && token.startsWith(" ")) return index;
  }
  return undefined;
}
