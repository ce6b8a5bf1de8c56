import { readFile, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { DEBUGPY_FILES, type DebugpyFiles, LICENCE_FILES } from "./pin.js";

const WANTED = [...DEBUGPY_FILES, ...LICENCE_FILES];

/** Reads a wheel, the `debugpy` package's folder, or a folder that holds it. What cannot be read is left out. */
export async function readCopy(path: string): Promise<DebugpyFiles> {
  const status = await stat(path).catch(() => undefined);
  if (status?.isFile()) {
    const { unzipSync } = await import("fflate");
    const unpack = async () => unzipSync(await readFile(path), { filter: ({ name }) => WANTED.includes(name) });
    return unpack().catch(() => ({}));
  }
  const isPackage = basename(path) === "debugpy" && (await stat(join(path, "_vendored")).catch(() => undefined));
  const root = isPackage ? dirname(path) : path;
  const read = (name: string) =>
    readFile(join(root, name)).then(
      (bytes) => [[name, bytes] as const],
      () => [],
    );
  return Object.fromEntries((await Promise.all(WANTED.map(read))).flat());
}
