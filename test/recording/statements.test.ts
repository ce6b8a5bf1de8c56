import { expect, it } from "vitest";
import { shortStatement } from "../../src/recording/statements.js";

const COLUMNS = "shop_order.id, shop_order.created, shop_order.total";

it.each([
  [`SELECT ${COLUMNS} FROM shop_order WHERE id = 1`, "SELECT ... FROM shop_order WHERE id = 1"],
  [`SELECT DISTINCT ${COLUMNS} FROM shop_order`, "SELECT DISTINCT ... FROM shop_order"],
  [`SELECT ${COLUMNS}, (SELECT max(id) FROM item) FROM shop_order`, "SELECT ... FROM shop_order"],
  [`SELECT ${COLUMNS}, ' FROM (', extract(day FROM created) FROM shop_order`, "SELECT ... FROM shop_order"],
  [`SELECT ${COLUMNS}, a IS DISTINCT FROM b FROM shop_order`, "SELECT ... FROM shop_order"],
])("drops only the columns of %s", (statement, short) => expect(shortStatement(statement, 50)).toBe(short));

it("keeps the table of a statement with few columns and a subquery", () => {
  const statement = `SELECT id FROM shop_order WHERE EXISTS (SELECT 1 FROM item WHERE ${COLUMNS})`;
  expect(shortStatement(statement, 50)).toMatch(/^SELECT id FROM shop_order WHERE EXISTS/);
});
