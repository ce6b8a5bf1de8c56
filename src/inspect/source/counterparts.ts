import { splitLines } from "../../syntax/lines.js";
import type { Checkout } from "./checkout.js";
import { compareCompiled, NOT_VERIFIED, PARTLY_VERIFIED, pairWithCompiled } from "./compiled.js";
import type { ContainerFiles } from "./container-files.js";
import { decodeSource, digestOf } from "./content.js";
import type { LineTranslation } from "./line-translation.js";

/** A local file and the container's copy of it. */
export interface Counterpart {
  local: string;
  remote: string;
  /** Set where the two differ. */
  drift?: LineTranslation;
  /** Set where the container has only compiled code: what the comparison could not show. */
  unverified?: string;
}

/** Compares files on demand, and again whenever the local one changes. */
export class Counterparts {
  private readonly known = new Map<string, { version: string; counterpart: Counterpart }>();

  constructor(
    private readonly checkout: Checkout,
    private readonly container: ContainerFiles | undefined,
  ) {}

  /** Undefined unless both files exist. With no container they are taken to be equal. */
  async of(localPath: string, remote: string): Promise<Counterpart | undefined> {
    const local = this.checkout.canonical(localPath);
    const version = local && this.checkout.version(local);
    if (local === undefined || version === undefined) return undefined;
    const key = `${local}\0${remote}`;
    const known = this.known.get(key);
    if (known?.version === version) return known.counterpart;
    const counterpart = await this.compare(local, remote);
    if (counterpart) this.known.set(key, { version, counterpart });
    return counterpart;
  }

  private async compare(local: string, remote: string): Promise<Counterpart | undefined> {
    const { container } = this;
    const isPython = local.endsWith(".py");
    if (container === undefined) return isPython ? { local, remote } : undefined;
    const bytes = this.checkout.read(local);
    if (bytes === undefined) return undefined;
    const digest = digestOf(bytes);
    const remoteDigest = async () => (await container.hash([remote])).get(remote)?.digest;
    const remembered = await remoteDigest();
    if (remembered === undefined) return undefined;
    if (remembered === digest) return { local, remote };
    if (isPython && container.known(remote)?.compiled) {
      return withCompiled({ local, remote }, decodeSource(bytes), container);
    }
    // Through a bind mount, a local edit changes the container's file too.
    container.forget(remote);
    if ((await remoteDigest()) === digest) return { local, remote };
    // A container could name `.env` as a frame's file, so a file that is not Python is mapped only if it is identical.
    const text = isPython ? await container.text(remote) : undefined;
    if (text === undefined) return undefined;
    const { LineTranslation } = await import("./line-translation.js");
    return { local, remote, drift: new LineTranslation(splitLines(decodeSource(bytes)), splitLines(text)) };
  }
}

async function withCompiled(files: Counterpart, text: string, container: ContainerFiles): Promise<Counterpart> {
  const outline = (await container.outlines([files.remote])).get(files.remote);
  if (!outline) return { ...files, unverified: NOT_VERIFIED };
  if (compareCompiled(text, outline) !== "different") return { ...files, unverified: PARTLY_VERIFIED };
  const { LineTranslation } = await import("./line-translation.js");
  const drift = new LineTranslation(splitLines(text), await pairWithCompiled(text, outline));
  return { ...files, drift, unverified: PARTLY_VERIFIED };
}
