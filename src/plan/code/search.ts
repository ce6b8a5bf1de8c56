import { hasServingName } from "./folders.js";
import type { SourceTexts } from "./source-texts.js";

/** Up to this many files, every search reads them all. */
const SMALL_CHECKOUT = 10_000;
/** A search of all of a larger checkout takes most of a second, so only the first question that needs one gets it. */
const MAX_WHOLE_SEARCHES = 1;

/** Searches the application's text. In a very large checkout it looks first where code of the kind is usually kept. */
export class TextSearch {
  private likely: Set<string> | undefined;
  private wholeSearches = 0;

  /** `known` gives the files that the log has led to already. */
  constructor(
    private readonly texts: SourceTexts,
    private readonly known: () => Iterable<string>,
  ) {}

  /** The files that are always searched. */
  files(): ReadonlySet<string> {
    if (this.likely) return this.likely;
    const all = [...this.texts.keys()];
    this.likely = new Set(all.length <= SMALL_CHECKOUT ? all : [...all.filter(hasServingName), ...this.known()]);
    return this.likely;
  }

  /** Those of `files` that hold any of the words, with their texts. */
  containing(words: readonly string[]): [file: string, text: string][] {
    return matching(this.files(), words, (file) => this.texts.get(file));
  }

  /** The same for all the other files. */
  elsewhere(words: readonly string[]): [file: string, text: string][] {
    const likely = this.files();
    if (this.wholeSearches++ >= MAX_WHOLE_SEARCHES) return [];
    const rest = [...this.texts.keys()].filter((file) => !likely.has(file));
    const encoded = words.map((word) => Buffer.from(word));
    return matching(rest, words, (file) => this.texts.peek?.(file, encoded) ?? this.texts.get(file));
  }
}

function matching(files: Iterable<string>, words: readonly string[], textOf: (file: string) => string | undefined) {
  const found: [file: string, text: string][] = [];
  for (const file of files) {
    const text = textOf(file) ?? "";
    if (words.some((word) => text.includes(word))) found.push([file, text]);
  }
  return found;
}
