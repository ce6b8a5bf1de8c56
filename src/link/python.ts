import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../package-files.js";

const FOLDER = join(PACKAGE_ROOT, "src/python");

/** The text of a file in `src/python`. */
export function pythonSource(path: string): string {
  return readFileSync(join(FOLDER, path), "utf8").replaceAll("\r\n", "\n");
}

/** Packs whole packages behind the file that imports them: `loader.py` for the relay, `importer.py` for the agent. */
export function bundle(importer: string, ...packages: string[]): string {
  const paths = packages.flatMap((name) =>
    readdirSync(join(FOLDER, name), { recursive: true, encoding: "utf8" })
      .filter((path) => /\.(py|json)$/.test(path))
      .map((path) => `${name}/${path.replaceAll("\\", "/")}`),
  );
  return [pythonSource(importer), ...paths.sort().flatMap((path) => [path, pythonSource(path)])].join("\0");
}
