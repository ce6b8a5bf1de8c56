/** Temporary folders. Each is given by its real path, which is the one that podbreak reports. */
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, onTestFinished } from "vitest";

function folderUntil(end: (remove: () => void) => void): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "podbreak-test-")));
  end(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** An empty folder for the file or suite that is being declared. It outlasts the `afterAll` hooks that follow it. */
export const suiteFolder = () => folderUntil(afterAll);

/** An empty folder that is removed when the running test ends. */
export const testFolder = () => folderUntil(onTestFinished);

/** A `testFolder` with these files. */
export function folderWith(files: Record<string, string | Uint8Array>): string {
  const folder = testFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** A `testFolder` with a copy of all that the original holds. */
export function copyOfFolder(original: string): string {
  const folder = testFolder();
  cpSync(original, folder, { recursive: true });
  return folder;
}
