import { stripVTControlCharacters } from "node:util";
import { expect, it } from "vitest";
import { responseText } from "../../src/cli/text/request.js";

const shown = (body: string) => stripVTControlCharacters(responseText({ status: 403, body })[1] ?? "").trim();
const STYLES = "body { padding: 0; }\n".repeat(30);

it("prints a long page as its words, even if it was cut inside an element", () => {
  const head = `<!DOCTYPE html>\n<title>Forbidden</title><style>${STYLES}`;
  expect(shown(`${head}</style><p>No <b>CSRF</b> cookie.</p><a hre`)).toBe(
    "403 (HTML, as text) Forbidden No CSRF cookie.",
  );
  expect(shown(head)).toBe("403 (HTML, as text) Forbidden");
});

it("keeps the markup of a short page, of one with no words, and of what is not HTML", () => {
  expect(shown("<h1>No</h1>")).toBe("403 <h1>No</h1>");
  expect(shown(`<html><style>${STYLES}`)).toMatch(/^403 <html><style>body/);
  expect(shown(JSON.stringify({ detail: "<Order 3>", STYLES }))).toMatch(/^403 {"detail":"<Order 3>"/);
});
