import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { userFolder } from "../../user-folders.js";

export const HISTORY_SIZE = 500;
const file = () => join(userFolder("state"), "history");

/** Newest first. The file has one line for each entry, oldest first. */
export function loadHistory(): string[] {
  try {
    return readFileSync(file(), "utf8").split("\n").filter(Boolean).reverse();
  } catch {
    return [];
  }
}

export function saveHistory(entries: readonly string[]): void {
  try {
    mkdirSync(dirname(file()), { recursive: true });
    writeFileSync(file(), `${entries.toReversed().join("\n")}\n`, { mode: 0o600 });
  } catch {
    // A read-only home is no reason to stop debugging.
  }
}
