import { installedPath, isStandardLibrary } from "../inspect/source/paths.js";

/** By its path alone: installed, of the standard library, generated (`<string>`), or no Python file, as a launcher script. */
export function isLibrary(file: string): boolean {
  return !file.endsWith(".py") || file.startsWith("<") || installedPath(file) !== undefined || isStandardLibrary(file);
}
