import { posix, resolve } from "node:path";
import { PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import { nearestCodeLine, splitLines } from "../../syntax/lines.js";
import { filesBelow, type MappingHints } from "./candidates.js";
import { Checkout } from "./checkout.js";
import { ContainerFiles } from "./container-files.js";
import { decodeSource } from "./content.js";
import { type Counterpart, Counterparts } from "./counterparts.js";
import { checkMappings, type Derivation, deriveMappings } from "./derivation.js";
import { isSharedFolder, localPathsOf, type Mapping, remotePathsOf } from "./paths.js";
import type { RemoteFiles } from "./remote-files.js";
import { functionsNamed, requireOneFunction, requireOneStatement, type SourceLine } from "./search.js";

/** Translates files and lines between the checkout and the container. */
export class SourceMap {
  /** The longest remote prefix first. An installed package is mapped by its own folder, never by site-packages. */
  readonly mappings: readonly Mapping[];
  /** The folders of the application as its frames name them. One that was compiled elsewhere may be relative. */
  readonly roots: readonly string[];
  /** The local files that were found to differ while proving. */
  readonly drifted: readonly string[];
  readonly notes: readonly string[];
  private readonly withAliases: readonly Mapping[];
  private counterparts: Counterparts;
  /** The local path of each container file that a frame has named; null for a library's. */
  private readonly localPaths = new Map<string, string | null>();
  private readonly places = new Map<string, string>();
  private withoutPatches: SourceMap | undefined;

  private constructor(
    readonly root: string,
    readonly checkout: Checkout,
    private readonly container: ContainerFiles | undefined,
    private readonly hints: MappingHints,
    private readonly derived: Derivation,
  ) {
    this.mappings = derived.mappings;
    this.roots = [...derived.mappings.map(({ remote_root }) => remote_root), ...derived.compiledRoots];
    this.drifted = derived.drifted;
    this.notes = derived.notes;
    this.withAliases = [...derived.mappings, ...derived.aliases];
    this.counterparts = new Counterparts(checkout, container);
  }

  /** With no `remote`, files are matched by path suffix, unproved. `explicit` mappings are the user's, and win. */
  static async derive(options: {
    root: string;
    remote?: RemoteFiles;
    hints: MappingHints;
    explicit?: readonly Mapping[];
    patched?: Readonly<Record<string, string>>;
  }): Promise<SourceMap> {
    const { remote, hints } = options;
    const root = resolve(options.root);
    const explicit = checkMappings(root, options.explicit ?? []);
    const checkout = new Checkout([root, ...explicit.map((mapping) => mapping.local_root)]);
    const container = remote && new ContainerFiles(remote, options.patched);
    return new SourceMap(
      root,
      checkout,
      container,
      hints,
      await deriveMappings({ root, checkout, container, hints, explicit }),
    );
  }

  /** From now on, lines are translated to and from these texts, which a patch has put in place of some files. */
  setPatched(patched: Readonly<Record<string, string>>): void {
    this.container?.setPatched(patched);
    this.counterparts = new Counterparts(this.checkout, this.container);
    this.localPaths.clear();
  }

  /** The same mappings, for the processes that run the files as they are on disk. */
  unpatched(): SourceMap {
    const { root, checkout, container, hints, derived } = this;
    this.withoutPatches ??= new SourceMap(root, checkout, container?.unpatched(), hints, derived);
    return this.withoutPatches;
  }

  /** Whether the mappings were checked against a container's files. */
  get isProved(): boolean {
    return this.container !== undefined;
  }

  /**
   * `file` is local (absolute, or relative to the root) or a container path. A blank line or a comment moves to the
   * next line of code. Throws SOURCE_NOT_MAPPED, SOURCE_DRIFT or INVALID_ARGUMENT.
   */
  async toRemote(file: string, line: number): Promise<{ file: string; line: number; drifted: boolean }> {
    const { local, remote, drift, unverified, hasNoText } = await this.find(file);
    // With no text to look at, the agent finds the next line that has code.
    if (hasNoText && Number.isInteger(line) && line >= 1) return { file: remote, line, drifted: false };
    const lines = splitLines((await this.textOf(local, remote)) ?? "");
    if (!Number.isInteger(line) || line < 1 || line > lines.length) {
      throw new PodbreakError("INVALID_ARGUMENT", `${local ?? remote} has no line ${line}.`, {
        hint: `Its lines run from 1 to ${lines.length}.`,
      });
    }
    const code = nearestCodeLine(lines, line);
    const translated = drift ? drift.toRemote(code) : code;
    if (translated === undefined) {
      const verdict = unverified ? "was not found" : "is not";
      throw new PodbreakError(
        "SOURCE_DRIFT",
        `Line ${code} of ${local} ${verdict} in the code that runs (${remote}).`,
        {
          hint: unverified
            ? `That code is compiled, and cannot be followed past an edit in a function. Choose a line above the edit, or give its own line as ${remote}:LINE.`
            : "It was added or changed since the image was built. Choose an unchanged line, or rebuild and redeploy.",
          details: { file: local, line: code, remote_file: remote, statement: lines[code - 1]?.trim() },
        },
      );
    }
    return { file: remote, line: translated, drifted: drift !== undefined };
  }

  /**
   * Never throws, and is cheap when repeated. A file that is not `mapped` is returned unchanged. If the line no longer
   * exists locally, the nearest one is returned and `exact` is false. `unverified` is a note for the user.
   */
  async toLocal(
    remoteFile: string,
    line: number,
  ): Promise<{
    file: string;
    line: number;
    mapped: boolean;
    drifted: boolean;
    exact: boolean;
    unverified?: string | undefined;
  }> {
    // A stop is still worth reporting when the link fails midway.
    const found = await this.fromRemote(remoteFile).catch(() => undefined);
    if (found === undefined) return { file: remoteFile, line, mapped: false, drifted: false, exact: true };
    const place = found.drift?.toLocal(line) ?? { line, exact: true };
    return {
      file: found.local,
      ...place,
      mapped: true,
      drifted: found.drift !== undefined,
      unverified: found.unverified,
    };
  }

  /** The text of a file as `toLocal` names it: the checkout's where mapped, else the container's. */
  async text(file: string): Promise<string | undefined> {
    const local = this.localPath(file);
    const isMapped = local !== undefined && (!this.container || remotePathsOf(this.mappings, local).length > 0);
    if (isMapped && local.endsWith(".py")) return this.textOf(local, file);
    const found = await this.find(file).catch(() => undefined);
    return found && this.textOf(found.local, found.remote);
  }

  /** The application's Python files as `toLocal` names them: the mapped ones, else those in the working directories. */
  async files(): Promise<string[]> {
    const { container, checkout, mappings } = this;
    if (mappings.length > 0)
      return [...new Set(mappings.flatMap(({ local_root }) => filesBelow(checkout, local_root)))];
    if (container === undefined) return [...checkout.files];
    const folders = [...new Set(this.hints.workingDirs)].filter((folder) => !isSharedFolder(folder));
    return [...new Set((await Promise.all(folders.map((folder) => container.list(folder)))).flat())];
  }

  /**
   * The first executable statement of `total`, `Cart.total` or `shop.pricing.total`, as a place that `toRemote`
   * accepts.
   */
  async findFunction(name: string, file?: string): Promise<SourceLine> {
    const given = file === undefined ? undefined : await this.find(file);
    const files = given ? [given.local ?? given.remote] : await this.files();
    const named = await Promise.all(
      files.map(async (each) => functionsNamed(name, each, (await this.text(each)) ?? "")),
    );
    const fitting = named.flat().filter((place) => place.fits);
    // A function of the same name that is not in the image, such as a test's, does not make the name ambiguous.
    const shipped = await Promise.all(
      fitting.map((place) =>
        this.find(place.file).then(
          () => [place],
          () => [],
        ),
      ),
    );
    return requireOneFunction(name, shipped.flat().length > 0 ? shipped.flat() : fitting, named.flat());
  }

  /** The container's files that a dotted name could be defined in, going by the import path. */
  async modulesOf(name: string): Promise<string[]> {
    const stems = name.split(".").map((_, index, parts) => parts.slice(0, index).join("/"));
    const paths = stems
      .slice(1)
      .reverse()
      .flatMap((stem) => [`${stem}.py`, `${stem}/__init__.py`])
      .flatMap((file) => this.hints.importPath.map((folder) => posix.resolve("/", folder, file)));
    const found = await this.container?.hash(paths);
    return paths.filter((path) => found?.has(path));
  }

  async findStatement(file: string, statement: string): Promise<SourceLine> {
    const { local, remote } = await this.find(file);
    return requireOneStatement(local ?? remote, (await this.textOf(local, remote)) ?? "", statement);
  }

  /** Where the file that a frame names is in the container. Only code that was compiled elsewhere has another name. */
  async placeOf(name: string): Promise<string> {
    const { workingDirs, importPath } = this.hints;
    const folders = [...this.mappings.map(({ remote_root }) => remote_root), ...importPath, ...workingDirs];
    const place = this.places.get(name) ?? (await this.container?.compiledAs(name, folders)) ?? name;
    this.places.set(name, place);
    return place;
  }

  /** Resolves a path that the user gave. `local` is unset for a container path, whose lines are the container's own. */
  private async find(file: string): Promise<Partial<Counterpart> & { remote: string; hasNoText?: boolean }> {
    const local = this.localPath(file);
    if (local !== undefined) {
      const seen = [...this.localPaths].flatMap(([remote, path]) => (path === local ? [remote] : []));
      const mapped = remotePathsOf(this.mappings, local);
      const running = mapped.filter((remote) => this.hints.runningFiles.includes(remote));
      // The local path itself comes last: a process on this machine runs ignored files from where they are.
      for (const remote of new Set([...running, ...mapped, ...seen, ...(this.container ? [local] : [])])) {
        const counterpart = await this.counterparts.of(local, remote);
        if (counterpart) return counterpart;
      }
    } else if (this.container) {
      const folders = posix.isAbsolute(file) ? ["/"] : [...this.hints.workingDirs, ...this.hints.importPath];
      const paths = folders.map((folder) => posix.resolve("/", folder, file));
      const found = await this.container.hash(paths);
      const remote = paths.find((path) => found.has(path)) ?? (await this.placeOf(file));
      if (found.has(remote)) return { remote, hasNoText: found.get(remote)?.compiled };
    } else {
      const counterpart = await this.fromRemote(file);
      if (counterpart) return counterpart;
    }
    const known = this.mappings.map((mapping) => `${mapping.local_root}=${mapping.remote_root}`).join(", ");
    throw new PodbreakError(
      "SOURCE_NOT_MAPPED",
      local
        ? `${local} has no counterpart in the container.`
        : `${file} is neither in ${this.root} nor in the container.`,
      {
        hint: `Check the path, pass the checkout with ${mention.setting("source")}, or add a mapping with ${mention.setting("path_mappings")}. Mappings: ${known || "none"}.`,
        details: { file, path_mappings: this.mappings },
      },
    );
  }

  private async fromRemote(name: string): Promise<Counterpart | undefined> {
    const mayBeCompiled = this.container?.hasCompiled && this.checkout.matchSuffix(name).length > 0;
    const remote = mayBeCompiled ? await this.placeOf(name) : name;
    const known = this.localPaths.get(remote);
    if (known !== undefined) return known === null ? undefined : this.counterparts.of(known, remote);
    const counterpart = posix.isAbsolute(remote) ? await this.discover(remote) : undefined;
    this.localPaths.set(remote, counterpart?.local ?? null);
    return counterpart;
  }

  private async discover(remote: string): Promise<Counterpart | undefined> {
    for (const local of localPathsOf(this.withAliases, remote)) {
      const counterpart = await this.counterparts.of(local, remote);
      if (counterpart) return counterpart;
    }
    // Code that no hint led to, such as a plugin or a linked file, is recognised by its name and content.
    for (const { file } of this.container ? this.checkout.matchSuffix(remote).slice(0, 8) : []) {
      const counterpart = this.checkout.read(file)?.length ? await this.counterparts.of(file, remote) : undefined;
      if (counterpart && !counterpart.drift) return counterpart;
    }
    return undefined;
  }

  private localPath(file: string): string | undefined {
    const { checkout, root } = this;
    return checkout.canonical(resolve(root, file)) ?? checkout.canonical(resolve(root, file.replaceAll("\\", "/")));
  }

  private async textOf(local: string | undefined, remote: string): Promise<string | undefined> {
    if (local === undefined) return this.container?.text(remote);
    const bytes = this.checkout.read(local);
    return bytes && decodeSource(bytes);
  }
}
