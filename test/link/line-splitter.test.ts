import fc from "fast-check";
import { expect, it } from "vitest";
import { LineSplitter, type LineSplitterOptions } from "../../src/line-splitter.js";
import { LogLineSplitter } from "../../src/runtime/log-lines.js";

function linesOf(text: string, chunkBytes: number, options: LineSplitterOptions): string[] {
  const [splitter, bytes] = [new LineSplitter(options), Buffer.from(text)];
  const lines: string[] = [];
  for (let at = 0; at < bytes.length; at += chunkBytes)
    lines.push(...splitter.push(bytes.subarray(at, at + chunkBytes)));
  return [...lines, ...splitter.end()];
}

it("gives the lines of the whole text, however it is chunked", () => {
  const texts = fc.string({ unit: fc.constantFrom("a", "é", "😀", "\r", "\n"), maxLength: 40 });
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 20 }), fc.boolean(), (text, chunkBytes, endsAtReturn) => {
      const expected = text.split(endsAtReturn ? /\r+\n?|\n/ : "\n");
      if (expected.at(-1) === "") expected.pop();
      expect(linesOf(text, chunkBytes, { maxBytes: 1000, endsAtReturn })).toEqual(expected);
    }),
  );
});

it.each([1, 100])("cuts or refuses a long line that comes in chunks of %i bytes", (chunkBytes) => {
  const tooLong = () => new Error("too long");
  expect(linesOf("abcdef\ngh", chunkBytes, { maxBytes: 3 })).toEqual(["abc", "gh"]);
  expect(linesOf("abc\n", chunkBytes, { maxBytes: 3, tooLong })).toEqual(["abc"]);
  expect(() => linesOf("abcd", chunkBytes, { maxBytes: 3, tooLong })).toThrow("too long");
});

it("removes a timestamp that Docker put in the middle of a character", () => {
  const [stamp, text] = [Buffer.from("2024-05-01T10:00:00.123456789Z "), `a${"é".repeat(9000)}`];
  const bytes = Buffer.from(`${text}\r\n`);
  const stream = Buffer.concat([stamp, bytes.subarray(0, 16_384), stamp, bytes.subarray(16_384)]);
  expect([...new LogLineSplitter(true).push(stream)]).toEqual([{ time: "2024-05-01T10:00:00.123456789Z", text }]);
});
