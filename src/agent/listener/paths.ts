import { join, posix, sep } from "node:path";
import { below, type Mapping, narrowestFirst } from "../../inspect/source/paths.js";

/**
 * The `pathMappings` that debugpy is given, applied as it applies them: the first that fits. A session names the
 * process's own files, so each path is put in the checkout's terms on the way out, and back on the way in.
 */
export class WirePaths {
  /** The folders and single modules that are the application's. */
  readonly roots: readonly string[];
  /** Only the mappings of folders, since debugpy cannot map one file. */
  private readonly mappings: readonly Mapping[];

  constructor(mappings: readonly Mapping[]) {
    this.roots = narrowestFirst(mappings, "remote_root").map(({ remote_root }) => remote_root);
    this.mappings = narrowestFirst(mappings, "remote_root").filter(({ remote_root }) => !remote_root.endsWith(".py"));
  }

  /** With a closing separator, or debugpy takes `/app` for a prefix of `/application`. */
  get pathMappings(): { localRoot: string; remoteRoot: string }[] {
    return this.mappings.map(({ local_root, remote_root }) => ({
      localRoot: join(local_root, sep),
      remoteRoot: posix.join(remote_root, "/"),
    }));
  }

  outgoing(file: string): string {
    for (const { local_root, remote_root } of this.mappings) {
      const rest = below(remote_root, file, posix);
      if (rest !== undefined) return join(local_root, rest);
    }
    return file;
  }

  incoming(path: string): string {
    for (const { local_root, remote_root } of this.mappings) {
      const rest = below(local_root, path);
      if (rest !== undefined) return posix.join(remote_root, rest);
    }
    return path;
  }
}
