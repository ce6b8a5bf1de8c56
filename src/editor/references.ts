import type { HeldThread } from "../debugger/held-thread.js";
import { PodbreakError } from "../errors.js";
import type { Debuggee } from "../workers/debuggee.js";

/** A list of variables that an editor can ask for: a scope, a value's children, or the rest of either. */
export interface VariableList {
  held: HeldThread;
  frame: number;
  scope: "locals" | "globals";
  ref?: number;
  /** The expression for the value whose children these are. */
  parent?: string;
  start: number;
}

/** A file that the checkout lacks. */
export interface RemoteSource {
  debuggee: Debuggee;
  file: string;
}

/** The numbers by which one editor names lists of variables and sources. None is used twice. */
export class References {
  private readonly listings = new Map<number, VariableList>();
  private readonly sources = new Map<number, RemoteSource>();
  private last = 0;

  ofListing(listing: VariableList): number {
    this.listings.set(++this.last, listing);
    return this.last;
  }

  listing(reference: number): VariableList {
    const listing = this.listings.get(reference);
    if (listing) return listing;
    throw new PodbreakError("NOT_STOPPED", `Reference ${reference} belongs to no stopped thread.`, { hint: "" });
  }

  forget(held: HeldThread): void {
    for (const [reference, listing] of this.listings) if (listing.held === held) this.listings.delete(reference);
  }

  /** A file keeps its number, or the editor would open it anew at each step. */
  ofSource(source: RemoteSource): number {
    const known = [...this.sources].find(
      ([, { debuggee, file }]) => file === source.file && debuggee.instance === source.debuggee.instance,
    );
    const reference = known?.[0] ?? ++this.last;
    this.sources.set(reference, source);
    return reference;
  }

  source(reference: number): RemoteSource | undefined {
    return this.sources.get(reference);
  }
}
