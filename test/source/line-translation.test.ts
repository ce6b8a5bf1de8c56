import fc from "fast-check";
import { expect, it } from "vitest";
import { LineTranslation } from "../../src/inspect/source/line-translation.js";

it("follows a function that was moved, and a statement that was indented", () => {
  const [a, b] = [
    ["def a():", "  x = 1", "  return"],
    ["def b():", "  y = 2", "  z = 3", "  return"],
  ];
  const moved = new LineTranslation([...b, ...a], [...a, ...b]);
  expect([1, 2, 3, 4, 5, 6, 7].map((line) => moved.toRemote(line))).toEqual([4, 5, 6, 7, 1, 2, 3]);
  expect(new LineTranslation(["try:", "  go()"], ["go()"]).toRemote(2)).toBe(1);
});

it("only ever pairs equal lines, the same way in both directions", () => {
  const lines = fc.array(fc.constantFrom(..."abcdefgh ".split("")), { minLength: 1, maxLength: 30 });
  const property = fc.property(lines, lines, (local, remote) => {
    const translation = new LineTranslation(local, remote);
    for (const [index, text] of remote.entries()) {
      const { line, exact } = translation.toLocal(index + 1);
      expect(local[line - 1]).toBeDefined();
      if (exact) expect([local[line - 1], translation.toRemote(line)]).toEqual([text, index + 1]);
    }
  });
  fc.assert(property, { seed: 3 });
});
