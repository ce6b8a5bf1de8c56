import { posix } from "node:path";
import { entryOf, optionValues } from "./processes/command-line.js";

/** Options with which servers add a folder to `sys.path`. */
const PATH_OPTIONS = ["--app-dir", "--chdir", "--pythonpath", "--python-path", "--pp", "--workdir", "--working-dir"];
/** A zipapp or a pex, or the folder that a pex has unpacked itself into. Python imports from these as it runs them. */
const ARCHIVE = /\.(?:pyzw?|zip|pex)$|\/unzipped_pexes\//;

/** The start of a program's `sys.path`, as far as its command line and environment tell. */
export function importPathOf(words: readonly string[], cwd: string, env: Readonly<Record<string, string>>): string[] {
  const { script } = entryOf(words);
  const folders = [
    ...optionValues(words, ...PATH_OPTIONS).flatMap((value) => value.split(",")),
    // Servers add the working directory themselves; for a script, Python adds the script's.
    script && /\.pyc?$/.test(script) ? posix.dirname(script) : ".",
    ...(script && ARCHIVE.test(script) ? [script] : []),
    ...(env.PYTHONPATH?.split(":") ?? []),
  ];
  return [...new Set(folders.map((folder) => posix.resolve("/", cwd, folder)))];
}

/** The installations whose packages a process may see: its virtual environment first. */
export function prefixesOf(
  words: readonly string[],
  exe: string,
  cwd: string,
  env: Readonly<Record<string, string>>,
): string[] {
  const programs = [words[0], entryOf(words).script].filter((path) => path?.includes("bin/"));
  const firstOnPath = env.PATH?.split(":", 1).map((folder) => `${folder}/python`) ?? [];
  const prefixes = [...programs, ...firstOnPath, exe].map((path = "") => posix.resolve("/", cwd, path, "../.."));
  const personal = env.HOME ? [`${env.HOME}/.local`] : [];
  return [...new Set([env.VIRTUAL_ENV ?? [], prefixes, personal, "/usr/local", "/usr"].flat())];
}
