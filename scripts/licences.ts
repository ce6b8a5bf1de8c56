import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Metafile } from "esbuild";
import { PACKAGE_ROOT } from "../src/package-files.js";

/** Packages that are published with others compiled into them. Those others are installed only for their licences. */
const COMPILED_IN: Readonly<Record<string, readonly string[]>> = {
  "node_modules/@secretlint/secretlint-rule-preset-recommend": [
    "@textlint/regexp-string-matcher",
    "escape-string-regexp",
    "lodash.sortby",
    "lodash.uniq",
    "lodash.uniqwith",
  ],
};

/** The licence of each package that went into the bundle. */
export function licencesOf({ inputs }: Metafile): string {
  const folders = Object.keys(inputs).flatMap((path) => /^[^:]*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const inner = folders.flatMap((folder) => COMPILED_IN[folder] ?? []).map((name) => `node_modules/${name}`);
  const notices = [...new Set([...folders, ...inner])].sort().map((relative) => {
    const folder = resolve(PACKAGE_ROOT, relative);
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [
      `${name} ${version} (${license})`,
      ...files.map((file) => readFileSync(join(folder, file), "utf8").trim()),
    ].join("\n\n");
  });
  return `${notices.join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}
