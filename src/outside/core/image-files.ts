import { readFile, realpath, stat } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { digestOf } from "../../inspect/source/content.js";
import type { RemoteFiles } from "../../inspect/source/remote-files.js";

/** The Python files of an image that has been unpacked into a folder. No path or link leads out of that. */
export function filesUnder(root: string): RemoteFiles {
  async function read(path: string): Promise<Uint8Array | undefined> {
    const real = await realpath(join(root, path));
    const isInside = relative(await realpath(root), real).split(sep)[0] !== "..";
    return isInside && real.endsWith(".py") && (await stat(real)).isFile() ? readFile(real) : undefined;
  }
  const readOrNot = (path: string) => read(path).catch(() => undefined);
  return {
    read: readOrNot,
    hash: (paths) =>
      Promise.all(
        paths.map((real) => readOrNot(real).then((bytes) => (bytes ? { real, digest: digestOf(bytes) } : null))),
      ),
    list: async () => [],
  };
}
