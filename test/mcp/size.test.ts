import fc from "fast-check";
import { expect, it } from "vitest";
import { cutToFit } from "../../src/mcp/size.js";

const bytesOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));
const text = fc
  .tuple(fc.constantFrom("x", "é", "名", '"', "\n", "\0"), fc.nat(5000))
  .map(([unit, count]) => unit.repeat(count));
const reply = fc.record({
  ok: fc.boolean(),
  logs: text,
  stops: fc.array(fc.record({ line: fc.nat(), source: text, locals: fc.array(fc.record({ value: text })) })),
});

it("cuts any reply to the limit, keeps its fields, and says when it has cut", () => {
  fc.assert(
    fc.property(reply, fc.integer({ min: 4000, max: 40_000 }), (given, limit) => {
      const { value, cut } = cutToFit(given, limit);
      expect(bytesOf(value)).toBeLessThanOrEqual(limit);
      expect(Object.keys(value)).toEqual(Object.keys(given));
      expect(cut.length > 0).toBe(bytesOf(given) > limit);
    }),
    { seed: 8, numRuns: 200 },
  );
});

it("cuts the largest field and leaves the others whole", () => {
  const { value, cut } = cutToFit({ notes: ["a".repeat(300)], source: "b".repeat(5000) }, 1000);
  expect(value).toEqual({ notes: ["a".repeat(300)], source: expect.stringMatching(/^b{600,}\.\.\.$/) });
  expect(cut).toEqual(["source"]);
});

it("cuts a mapping with very many names to its first ones", () => {
  const env = Object.fromEntries(Array.from({ length: 1000 }, (_, number) => [`PYTHON_${number}`, "1"]));
  const { value, cut } = cutToFit({ ok: true, env }, 1000);
  expect(bytesOf(value)).toBeLessThanOrEqual(1000);
  expect([value.env.PYTHON_0, cut]).toEqual(["1", ["env"]]);
});
