import { posix } from "node:path";
import { decodeSource, digestOf } from "./content.js";
import type { Outline, RemoteFiles } from "./remote-files.js";

export interface RemoteFile {
  real: string;
  digest: string;
  compiled?: boolean;
}

/** Remembers what the container answered, so that each file costs one round trip. */
export class ContainerFiles {
  private readonly found = new Map<string, RemoteFile>();
  private readonly texts = new Map<string, string>();
  private readonly outlined = new Map<string, Outline | null>();

  /** `patched` has the texts that run in place of some files, by their real paths. */
  constructor(
    private readonly remote: RemoteFiles,
    private patched: Readonly<Record<string, string>> = {},
  ) {}

  /** Every file known to exist, those among `paths` included. A missing file is asked about again, as it may appear. */
  async hash(paths: readonly string[]): Promise<ReadonlyMap<string, RemoteFile>> {
    const unknown = [...new Set(paths)].filter((path) => !this.found.has(path));
    const answers = unknown.length > 0 ? await this.remote.hash(unknown) : [];
    for (const [index, path] of unknown.entries()) {
      const real = answers[index]?.real ?? path;
      const text = Object.hasOwn(this.patched, real) ? this.patched[real] : undefined;
      const answer = text === undefined ? answers[index] : { real, digest: digestOf(Buffer.from(text)) };
      if (answer) this.found.set(path, answer);
      if (text !== undefined) this.texts.set(path, text);
    }
    return this.found;
  }

  /** What `hash` has already learnt of a file. It asks the container nothing. */
  known(path: string): RemoteFile | undefined {
    return this.found.get(path);
  }

  /** Whether any file that was asked about has turned out to be compiled. */
  get hasCompiled(): boolean {
    return this.outlined.size > 0;
  }

  /** The outlines of files that are `compiled`, or null for one that cannot be read. */
  async outlines(paths: readonly string[]): Promise<ReadonlyMap<string, Outline | null>> {
    const unknown = [...new Set(paths)].filter((path) => !this.outlined.has(path));
    const answers = unknown.length > 0 ? await this.remote.outlines?.(unknown) : [];
    for (const [index, path] of unknown.entries()) this.outlined.set(path, answers?.[index] ?? null);
    return this.outlined;
  }

  /**
   * Compiled code keeps the name that its source had where it was built, such as `./cart.py` or `/build/cart.py`. This
   * finds the file of that name below the folders.
   */
  async compiledAs(name: string, folders: readonly string[]): Promise<string | undefined> {
    const tails = name.split("/").map((_, index, parts) => parts.slice(index).join("/"));
    const paths = tails.flatMap((tail) => folders.map((folder) => posix.resolve("/", folder, tail)));
    const found = await this.hash(paths);
    const compiled = paths.filter((path) => found.get(path)?.compiled);
    const outlines = await this.outlines(compiled);
    // A recording has a relative name joined to the working directory.
    const isName = (own: string) => own === name || folders.some((folder) => posix.resolve("/", folder, own) === name);
    return compiled.find((path) => isName(outlines.get(path)?.name ?? path));
  }

  async text(path: string): Promise<string | undefined> {
    if (Object.keys(this.patched).length > 0) await this.hash([path]);
    if (!this.texts.has(path)) {
      const bytes = await this.remote.read(path);
      if (bytes) this.texts.set(path, decodeSource(bytes));
    }
    return this.texts.get(path);
  }

  async list(folder: string): Promise<string[]> {
    return (await this.remote.list(folder)).map((file) => posix.join(folder, file));
  }

  unpatched(): ContainerFiles {
    return new ContainerFiles(this.remote);
  }

  setPatched(patched: Readonly<Record<string, string>>): void {
    this.patched = patched;
    this.found.clear();
    this.texts.clear();
  }

  forget(path: string): void {
    this.found.delete(path);
    this.texts.delete(path);
  }
}
