import { expect, it } from "vitest";
import { parse } from "yaml";
import { podbreak } from "../support/podbreak.js";

const HIDDEN = "\u202E\u2066\u200F\u061C\u200B\uFEFF\u2028\u0085\u009B\u{E0041}";

it.each([
  ["json", JSON.parse],
  ["yaml", parse],
])("-o %s escapes what reorders or hides text, and keeps the value", async (format, read) => {
  const text = `é${HIDDEN}名`;
  const { stdout } = await podbreak(["describe", `not/a/${text}`, "-o", format]);
  expect([...stdout].filter((character) => HIDDEN.includes(character))).toEqual([]);
  expect(stdout).toMatch(/é.*名/s);
  expect(read(stdout).error.message).toContain(text);
});
