import { posix } from "node:path";
import { below, installedPath } from "./paths.js";

/**
 * Whether a container's file is library code, going by its path. Where the application's `roots` are known, a library
 * is anything outside them or installed below them. Otherwise it is what is installed, in the standard library, or
 * generated, such as `<string>`. The agent's `Application` follows the same rule.
 */
export function isLibrary(file: string, roots: readonly string[] = []): boolean {
  if (roots.length === 0) return file.startsWith("<") || installedPath(file) !== undefined || isStandardLibrary(file);
  return roots.flatMap((root) => below(root, file, posix) ?? []).every((rest) => installedPath(rest) !== undefined);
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
