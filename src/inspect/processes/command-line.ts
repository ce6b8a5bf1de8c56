import { posix } from "node:path";
import { isInterpreter } from "../../link/interpreters.js";

/** The options of Python and of debugpy that take a value. */
const OPTION_WITH_VALUE = /^(-W|-X|--check-hash-based-pycs|--listen|--connect|--log-to|--configure-\w+)$/;

/**
 * The script or module that a command line runs, as it was written. `python -m debugpy` is skipped, to find what it
 * runs.
 */
export function entryOf(words: readonly string[]): { script?: string; module?: string } {
  if (!isInterpreter(words[0] ?? "")) return { script: words[0] };
  for (let index = 1; index < words.length; index += OPTION_WITH_VALUE.test(words[index] ?? "") ? 2 : 1) {
    const word = words[index] ?? "";
    if (/(^|\/)debugpy$/.test(word)) continue;
    if (!word.startsWith("-")) return { script: word };
    const [, letter, joined] = /^-[bBdEiIOPqsSuv]*([mc])(.*)$/s.exec(word) ?? [];
    if (letter === "c") return {};
    const module = letter && (joined || words[index + 1]);
    if (module && module !== "debugpy") return { module };
  }
  return {};
}

/** Such as `gunicorn`, for `python -m gunicorn`, `/venv/bin/gunicorn` and the title `gunicorn: master` alike. */
export function programOf(words: readonly string[]): string {
  const { script = "", module } = entryOf(words);
  return (module?.split(".")[0] ?? posix.basename(script).replace(/^\[|:$/g, "")).toLowerCase();
}

/** Every value of an option, written as `--name value` or `--name=value`. */
export function optionValues(words: readonly string[], ...names: string[]): string[] {
  return words.flatMap((word, index) => {
    const [name = "", value] = word.split(/=(.*)/s);
    return names.includes(name) ? (value ?? words[index + 1] ?? []) : [];
  });
}

/** A process that sets its title has the whole of it in one argument, which is split here. */
export function wordsOf(argv: readonly string[]): string[] {
  const words = argv.filter(Boolean);
  return words.length === 1 ? (words[0]?.trim().split(/\s+/) ?? []) : words;
}
