import { expect, it } from "vitest";
import { Tail } from "../../src/runtime/tail.js";

it("keeps a character of a program's stderr that is split between two chunks", () => {
  const tail = new Tail();
  for (const byte of Buffer.from("déjà 中")) tail.add(Buffer.of(byte));
  tail.add("!");
  expect(tail.text).toBe("déjà 中!");
});
