import { decodeSource } from "../../inspect/source/content.js";
import type { SourceMap } from "../../inspect/source/source-map.js";

/** The application's Python files by path. A `Map` is one. */
export interface SourceTexts {
  keys(): Iterable<string>;
  has(file: string): boolean;
  get(file: string): string | undefined;
  /** Like `get`, but does not keep what it reads, and may give nothing for a file with none of the words. */
  peek?(file: string, words: readonly Buffer[]): string | undefined;
}

/** A checkout's files are read when they are first asked for. A container's are fetched at once. */
export async function sourceTextsOf(source: SourceMap): Promise<SourceTexts> {
  const files = await source.files();
  if (source.isProved && source.mappings.length === 0)
    return new Map(await Promise.all(files.map(async (file) => [file, (await source.text(file)) ?? ""] as const)));
  const texts = new Map<string, string | undefined>();
  for (const file of files) texts.set(file, undefined);
  return {
    keys: () => files,
    has: (file) => texts.has(file),
    peek: (file, words) =>
      texts.get(file) ??
      source.checkout.withBytes(file, (bytes) =>
        words.some((word) => bytes.includes(word)) ? decodeSource(bytes) : "",
      ),
    get(file) {
      const known = texts.get(file);
      if (known !== undefined || !texts.has(file)) return known;
      const text = source.checkout.withBytes(file, decodeSource) ?? "";
      texts.set(file, text);
      return text;
    },
  };
}
