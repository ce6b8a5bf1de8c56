import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll } from "vitest";
import { suiteFolder } from "./folders.js";
import { REPOSITORY } from "./lab.js";

/** A part of podbreak's repository for a suite to edit. The `linked` paths lead to the originals, and must not be edited. */
export function repositoryCopy(copied: string[], linked: string[] = []): string {
  const copy = suiteFolder();
  beforeAll(() => {
    for (const path of copied) cpSync(join(REPOSITORY, path), join(copy, path), { recursive: true });
    for (const path of linked) symlinkSync(join(REPOSITORY, path), join(copy, path));
  });
  return copy;
}
