import { readFileSync, writeFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";

/** Changes a name throughout one file, until the test ends. */
export function renameIn(file: string, name: string): void {
  const original = readFileSync(file, "utf8");
  const renamed = original.replace(new RegExp(`\\b${name}\\b`, "g"), `${name}_renamed`);
  expect(renamed).not.toBe(original);
  writeFileSync(file, renamed);
  onTestFinished(() => writeFileSync(file, original));
}
