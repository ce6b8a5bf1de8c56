import { existsSync, readFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { replaceFile } from "./saving.js";

function findRoot(folder: string): string {
  return existsSync(join(folder, "package.json")) || folder === dirname(folder) ? folder : findRoot(dirname(folder));
}

/** The installed package's folder, whether this runs from `src/` or from the bundle. */
export const PACKAGE_ROOT = findRoot(dirname(fileURLToPath(import.meta.url)));

export function packageVersion(): string {
  return JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")).version;
}

/** Where the build puts debugpy and py-spy. */
export const PACKAGED_COPY = join(PACKAGE_ROOT, "dist/vendor");

/** Each file appears whole, so another podbreak may read or write the same folder meanwhile. */
export async function writeCopy(copy: Readonly<Record<string, Uint8Array>>, folder: string): Promise<void> {
  for (const [name, bytes] of Object.entries(copy)) {
    const path = join(folder, name);
    await mkdir(dirname(path), { recursive: true });
    await replaceFile(path, bytes);
  }
}
