import { posix } from "node:path";
import { below, installedPath } from "./paths.js";

/** pex keeps its own code and the dependencies beside the application's, and writes the script that starts it. */
const OF_PEX =
  /\/(?:\.bootstrap\/pex|\.deps|installed_wheels)\/|\/pex$|(?:\.pex|\/unzipped_pexes\/(?:.*\/)?\w{40})\/__main__\.py$/;

/**
 * Whether a container's file is library code, going by its path. Where the application's `roots` are known, a library
 * is anything outside them or installed below them. Otherwise it is what is installed, in the standard library, or
 * generated, such as `<string>`. The agent's `Application` follows the same rule.
 */
export function isLibrary(file: string, roots: readonly string[] = []): boolean {
  if (file.startsWith("<") || OF_PEX.test(file)) return true;
  if (roots.length === 0) return installedPath(file) !== undefined || isStandardLibrary(file);
  // Compiled code may have relative names. Those are below relative roots only.
  const anchored = (path: string) => posix.resolve("/<relative>", path);
  return roots
    .flatMap((root) => below(anchored(root), anchored(file), posix) ?? [])
    .every((rest) => installedPath(rest) !== undefined);
}

/** Whether a file is a `.py` file that is no library's. A template or a launcher such as `bin/gunicorn` is not. */
export function isApplicationModule(file: string): boolean {
  return file.endsWith(".py") && !isLibrary(file);
}

export function isStandardLibrary(file: string): boolean {
  const isInstalled = /(?:site|dist)-packages(?:\/|$)/.test(file);
  return !isInstalled && /\/lib(?:64)?\/(?:python|pypy)\d[\d.]*t?(?:\/|$)|\/Python\d+\/Lib\//.test(file);
}

/** `flask` for `.../site-packages/flask/app.py`; undefined for a file that is not installed. */
export function installedPackage(file: string): string | undefined {
  return installedPath(file)?.split("/", 1)[0];
}
