import fc from "fast-check";
import { expect, it } from "vitest";
import { LogPosition } from "../../src/runtime/log-position.js";

it("a second reading goes on after the last line read, although lines share stamps and texts or are out of order", () => {
  const groups = fc.uniqueArray(fc.tuple(fc.nat(999), fc.array(fc.constantFrom("", "a"), { minLength: 1 })), {
    selector: ([milliseconds]) => milliseconds,
  });
  fc.assert(
    fc.property(groups, fc.nat(), (stamped, cut) => {
      const log = stamped.flatMap(([at, texts]) => texts.map((text) => ({ time: new Date(1e12 + at).toJSON(), text })));
      const read = log.slice(0, cut % (log.length + 1));
      const position = new LogPosition();
      for (const line of read) position.advance(line);
      const again = log.filter(({ time }) => new Date(time) >= (position.since ?? 0));
      expect([...read, ...again.filter(position.newLines(() => expect.unreachable("No line is gone.")))]).toEqual(log);
    }),
  );
});

it("a second reading that lacks the last line read is reported as a gap, and goes on", () => {
  const [first, second, third] = [1, 2, 3].map((at) => ({ time: new Date(at).toJSON(), text: "line" }));
  const position = new LogPosition();
  position.advance(first);
  let gaps = 0;
  expect([second, third].filter(position.newLines(() => gaps++))).toEqual([second, third]);
  expect(gaps).toBe(1);
});
