import { closeSync, constants, openSync, readFileSync, readSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, posix, sep } from "node:path";
import { isStandardLibrary } from "./libraries.js";
import { listPythonFiles } from "./listing.js";
import { below, installedPath } from "./paths.js";

/** No Python source is this big, and a generated one is not worth the memory. */
const MAX_FILE_BYTES = 8 << 20;

export interface SuffixMatch {
  file: string;
  /** How many trailing path segments it shares with the container's file. */
  depth: number;
}

/** The local folders that podbreak may read. Every read of local source goes through here. Paths are absolute. */
export class Checkout {
  /** The Python files, shallow ones first. */
  readonly files: readonly string[];
  readonly truncated: boolean;
  private readonly listed: ReadonlySet<string>;
  private readonly byName = new Map<string, string[]>();
  private readonly roots: readonly { given: string; real: string }[];
  private scratch: Buffer | undefined;

  constructor(roots: readonly string[]) {
    this.roots = roots.map((given) => ({ given, real: realPath(given) ?? given }));
    const listings = [...new Set(roots)].map((root) => ({ root, ...listPythonFiles(root) }));
    this.listed = new Set(listings.flatMap(({ root, files }) => absolute(root, files)));
    this.files = [...this.listed];
    this.truncated = listings.some((listing) => listing.truncated);
    for (const file of this.files) {
      const name = file.slice(file.lastIndexOf(sep) + 1);
      const namesakes = this.byName.get(name);
      if (namesakes) namesakes.push(file);
      else this.byName.set(name, [file]);
    }
  }

  /** The one spelling of a path inside the checkout, with links resolved; undefined if it is missing or outside. */
  canonical(file: string): string | undefined {
    if (this.listed.has(file)) return file;
    const real = realPath(file);
    if (real === undefined) return undefined;
    for (const root of this.roots) {
      const rest = below(root.real, real);
      if (rest !== undefined) return join(root.given, rest);
    }
    return undefined;
  }

  /** Changes whenever the file does; undefined if it cannot be read. */
  version(file: string): string | undefined {
    try {
      const stats = statSync(file);
      return stats.isFile() && stats.size <= MAX_FILE_BYTES ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : undefined;
    } catch {
      return undefined;
    }
  }

  read(file: string): Buffer | undefined {
    const path = this.canonical(file);
    try {
      return path !== undefined && this.version(path) !== undefined ? readFileSync(path) : undefined;
    } catch {
      return undefined;
    }
  }

  /**
   * Lends the bytes of a listed file to `use`, which must not keep them. It makes fewer system calls than `read`, which counts
   * when a whole checkout is searched.
   */
  withBytes<T>(file: string, use: (bytes: Buffer) => T): T | undefined {
    if (!this.listed.has(file)) return undefined;
    this.scratch ??= Buffer.allocUnsafe(MAX_FILE_BYTES + 1);
    let descriptor: number | undefined;
    try {
      // The file may have been replaced by a link or a pipe since it was listed.
      descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      const size = readSync(descriptor, this.scratch, 0, this.scratch.length, 0);
      return size > MAX_FILE_BYTES ? undefined : use(this.scratch.subarray(0, size));
    } catch {
      return undefined;
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }

  /** The local files that could be this container file, going by path alone, the longest shared suffix first. */
  matchSuffix(remoteFile: string): SuffixMatch[] {
    if (isStandardLibrary(remoteFile)) return [];
    const remote = remoteFile.split("/").reverse();
    const installed = installedPath(remoteFile)?.split("/").length;
    const matches = (this.byName.get(posix.basename(remoteFile)) ?? []).map((file) => {
      let [depth, top] = [1, file];
      while (depth !== installed && this.isBelowRoot(top) && basename(dirname(top)) === remote[depth]) {
        [depth, top] = [depth + 1, dirname(top)];
      }
      // An installed file has a known module name, which `myapp/flask/app.py` does not share with `flask/app.py`.
      const isSubmodule = this.listed.has(join(dirname(top), "__init__.py"));
      return installed === undefined || (depth === installed && !isSubmodule) ? [{ file, depth }] : [];
    });
    return matches.flat().sort((a, b) => b.depth - a.depth);
  }

  private isBelowRoot(path: string): boolean {
    return !this.roots.some((root) => root.given === path);
  }
}

/** A listing's paths are normal already, so they are not joined one by one. */
function absolute(root: string, files: readonly string[]): string[] {
  const folder = join(root, sep);
  return files.map((file) => folder + (sep === "/" ? file : file.replaceAll("/", sep)));
}

function realPath(file: string): string | undefined {
  try {
    return realpathSync.native(file);
  } catch {
    return undefined;
  }
}
