import { cut } from "../probes/cut.js";

/** An ORM's list of columns goes first, since the table and the condition tell more. */
export function shortStatement(statement: string, chars: number): string {
  return statement.length <= chars
    ? statement
    : cut(statement.replace(/^(SELECT(?: DISTINCT)?) .{20,}? FROM /i, "$1 ... FROM "), chars);
}
