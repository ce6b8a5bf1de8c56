/**
 * Hints and notes name operations and arguments through marks, and each front end puts its own words in their place:
 * `podbreak get` in a terminal, `debugpy_list_containers` over MCP, `listContainers()` in the library.
 */

/** The arguments that hold for a whole session or for all calls, each with its flag. */
const SETTINGS = {
  source: "--source",
  path_mappings: "--map",
  namespace: "--namespace",
  context: "--context",
  pod_container: "-c",
  python_bin: "--python-bin",
  allow_helper: "--allow-helper",
  max_pause_s: "--max-pause",
};

/** A front end's words. Operations and arguments are given by their names in `src/operations`. */
export interface Vocabulary {
  /** Undefined if the front end lacks the operation or that argument. The sentence that names it is then left out. */
  operation(name: string, argument: string, value: string | undefined): string | undefined;
  argument(name: string): string;
  setting(name: string, flag: string): string;
  /** A sentence that says how to call the operation. */
  usage(operation: string, argumentNames: string[]): string;
}

/** The names as they are, for a caller that has no words of its own. */
export const PLAIN_NAMES: Vocabulary = {
  operation: (name) => name,
  argument: (name) => name,
  setting: (name) => name,
  usage: (operation, names) => `The arguments of ${operation} are: ${names.join(", ") || "none"}.`,
};

// A mark stands between two characters of Unicode's private use area.
const MARK = /\uE000(operation|argument|setting|usage) ([\w -]+)\uE001/g;
const mark = (kind: keyof Vocabulary, ...words: (string | undefined)[]) => `\uE000${kind} ${words.join(" ")}\uE001`;

export const mention = {
  /** Give it a sentence of its own, which can be left out without loss. */
  operation: (name: string, ...argument: [name?: string, value?: string]) => mark("operation", name, ...argument),
  argument: (name: string) => mark("argument", name),
  setting: (name: keyof typeof SETTINGS) => mark("setting", name, SETTINGS[name]),
  usage: (operation: string, argumentNames: string[]) => mark("usage", operation, ...argumentNames),
};

/** The value with every mark in its strings replaced. A string in a list that loses all its text is left out. */
export function worded<T>(value: T, vocabulary: Vocabulary): T {
  const json = JSON.stringify(value);
  if (!json?.includes("\uE000")) return value;
  const hasMark = (each: unknown): each is string => typeof each === "string" && each.includes("\uE000");
  const word = (text: string) => wordedText(text, vocabulary);
  return JSON.parse(
    JSON.stringify(value, (_, each) => {
      if (Array.isArray(each)) return each.filter((item) => !hasMark(item) || word(item) !== "");
      return hasMark(each) ? word(each) : each;
    }),
  );
}

export const sentencesOf = (text: string) => text.split(/(?<=[.?]) /);

function wordedText(text: string, vocabulary: Vocabulary): string {
  const sentences = sentencesOf(text).flatMap((sentence) => {
    let isWhole = true;
    const result = sentence.replace(MARK, (_, kind: keyof Vocabulary, words: string) => {
      const [name = "", ...rest] = words.split(" ");
      const word = kind === "usage" ? vocabulary.usage(name, rest) : vocabulary[kind](name, rest[0] ?? "", rest[1]);
      isWhole &&= word !== undefined;
      return word ?? "";
    });
    return isWhole ? [result] : [];
  });
  return sentences.join(" ");
}
