import { basename, dirname, resolve } from "node:path";
import type { PatchFile } from "../agent/patch-protocol.js";
import type { CheckoutOptions } from "../inspect/mapping.js";
import { Checkout } from "../inspect/source/checkout.js";
import { decodeSource, digestOf } from "../inspect/source/content.js";
import { localPathsOf, remotePathsOf } from "../inspect/source/paths.js";
import { applicationRoots, type Debuggee } from "../workers/debuggee.js";
import { committedTexts } from "./committed.js";

const KEPT_TEXTS = 5;

/** The text of each file of a patch, by its path in the checkout. */
export type PatchTexts = ReadonlyMap<string, string>;

/** Finds the files of the checkout that differ from what workers have loaded, and remembers what they were. */
export class Differences {
  private readonly digests = new Map<string, { version: string; digest: string }>();
  /** By relay: the digest that each file had when it was first asked about, or null if it is not there. */
  private readonly remote = new WeakMap<object, Map<string, string | null>>();
  /** Through a mount, an edit changes the container's file too. So its earlier texts are kept here, oldest first. */
  private readonly earlier = new Map<string, string[]>();
  /** Files that changed in a container after its service began, with what git has of them. */
  private readonly modified = new Map<string, Promise<string[]>>();
  /** The digests of all texts that a file is known to have had, here or in a container. */
  private readonly seen = new Map<string, Set<string | null>>();

  constructor(private readonly options: CheckoutOptions) {}

  /**
   * Remembers the present text of the worker's files, and which have changed under it. Call it as the worker is
   * attached.
   */
  async addWorker(debuggee: Debuggee, signal: AbortSignal): Promise<void> {
    const { backend, hello, sources } = debuggee;
    const locals = (files: string[]) => files.flatMap((file) => localPathsOf(sources.mappings, file).slice(0, 1));
    for (const file of locals(hello.files).filter((each) => !this.earlier.has(each))) {
      const bytes = sources.checkout.read(file);
      if (bytes) this.earlier.set(file, [decodeSource(bytes)]);
    }
    const modified = await backend.call("modified_files", { roots: applicationRoots(debuggee) }, signal);
    for (const file of locals(modified).filter((each) => sources.checkout.canonical(each)))
      if (!this.modified.has(file)) this.modified.set(file, committedTexts(file));
  }

  /**
   * The texts to patch: those of the files that differ, or of the `named` ones among them. The `kept` files count as
   * differing. A file that the container lacks is included if an included file imports it.
   */
  async texts(
    debuggees: Debuggee[],
    named: readonly string[] | undefined,
    kept: Iterable<string>,
  ): Promise<PatchTexts> {
    const checkout = currentCheckout(this.options);
    const files = [...new Set([...checkout.files, ...(named ?? [])])];
    const [changed, added] = [new Set([...kept, ...this.modified.keys()]), new Set<string>()];
    const replicas = new Map(debuggees.map((each) => [each.inspection?.relay, each]));
    for (const digests of await Promise.all([...replicas.values()].map((each) => this.inContainer(each, files)))) {
      for (const [file, digest] of digests) {
        this.see(file, digest);
        if (digest === null) added.add(file);
        else if (digest !== this.digestOf(checkout, file)) changed.add(file);
      }
    }
    const texts = new Map<string, string>();
    const take = (file: string) => {
      const bytes = checkout.read(file);
      if (!bytes) return;
      texts.set(file, decodeSource(bytes));
      this.see(file, digestOf(bytes));
    };
    for (const file of changed) if (!added.has(file) && (named?.includes(file) ?? true)) take(file);
    for (const text of texts.values()) {
      const words = new Set(
        text
          .match(/^[ \t]*(?:from|import) (?:[^\n(]*\([^)]*\)|.*)/gm)
          ?.join(" ")
          .split(/\W+/),
      );
      for (const file of added) if (!texts.has(file) && words.has(moduleOf(file))) take(file);
    }
    for (const [file, text] of texts) this.remember(file, text);
    return texts;
  }

  /** The patch as one worker takes it, and the path in the checkout of each of its files. */
  async filesFor(debuggee: Debuggee, texts: PatchTexts): Promise<{ files: PatchFile[]; locals: Map<string, string> }> {
    const locals = new Map<string, string>();
    const files = [...(await this.inContainer(debuggee, [...texts.keys()]))].map(async ([local, digest]) => {
      const [file, text] = [remoteOf(debuggee, local) ?? "", texts.get(local) ?? ""];
      const earlier = [...(this.earlier.get(local) ?? []), ...((await this.modified.get(local)) ?? [])];
      locals.set(file, local);
      return { file, text, earlier: [...new Set(earlier)].filter((each) => each !== text), is_new: digest === null };
    });
    return { files: await Promise.all(files), locals };
  }

  /** A file of the patch that the worker's container has in a text never seen, as after a rollout of other code. */
  async unknownIn(debuggee: Debuggee, texts: PatchTexts): Promise<string | undefined> {
    const digests = await this.inContainer(debuggee, [...texts.keys()]);
    return [...texts.keys()].find((file) => !this.seen.get(file)?.has(digests.get(file) ?? null));
  }

  /** The files that changed in the container after the service began, and of which no earlier text is known. */
  async withoutEarlierText(texts: PatchTexts): Promise<string[]> {
    const found = [...texts].map(async ([file, text]) => {
      const committed = await this.modified.get(file);
      return committed?.length === 0 && !this.earlier.get(file)?.some((each) => each !== text) ? [file] : [];
    });
    return (await Promise.all(found)).flat();
  }

  /** The digests of those files that the worker's mappings cover. */
  private async inContainer(debuggee: Debuggee, files: readonly string[]): Promise<Map<string, string | null>> {
    const relay = debuggee.inspection?.relay;
    if (!relay) return new Map();
    const known = this.remote.get(relay) ?? new Map<string, string | null>();
    this.remote.set(relay, known);
    const unknown = files.flatMap((file) => {
      const remote = known.has(file) ? undefined : remoteOf(debuggee, file);
      return remote === undefined ? [] : [{ file, remote }];
    });
    const answers = unknown.length > 0 ? await relay.hash(unknown.map(({ remote }) => remote)) : [];
    for (const [index, { file }] of unknown.entries()) known.set(file, answers[index]?.digest ?? null);
    return new Map(files.filter((file) => known.has(file)).map((file) => [file, known.get(file) ?? null]));
  }

  private digestOf(checkout: Checkout, file: string): string | undefined {
    const version = checkout.version(file) ?? "";
    if (this.digests.get(file)?.version !== version)
      this.digests.set(file, { version, digest: digestOf(checkout.read(file) ?? Buffer.alloc(0)) });
    return this.digests.get(file)?.digest;
  }

  private see(file: string, digest: string | null): void {
    this.seen.set(file, (this.seen.get(file) ?? new Set()).add(digest));
  }

  private remember(file: string, text: string): void {
    const [first = text, ...later] = new Set([...(this.earlier.get(file) ?? []), text]);
    this.earlier.set(file, [first, ...later.slice(1 - KEPT_TEXTS)]);
  }
}

/** The checkout as it is now. */
export function currentCheckout({ root, explicit }: CheckoutOptions): Checkout {
  return new Checkout([root, ...explicit.map(({ local_root }) => resolve(root, local_root))]);
}

export function remoteOf({ sources }: Debuggee, file: string): string | undefined {
  return remotePathsOf(sources.mappings, file)[0];
}

function moduleOf(file: string): string {
  return basename(file) === "__init__.py" ? basename(dirname(file)) : basename(file, ".py");
}
