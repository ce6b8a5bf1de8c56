import { type Dirent, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ignore, { type Ignore } from "ignore";

export interface FileListing {
  /** Paths below the root with forward slashes, shallow ones first. */
  files: string[];
  truncated: boolean;
}

const NEVER_SOURCE = /^(?:\..*|node_modules|__pycache__|(?:site|dist)-packages|.*\.egg-info)$/;
const VIRTUAL_ENV_MARKERS = new Set(["pyvenv.cfg", "conda-meta"]);

interface Folder {
  /** Empty, or ending in a slash. */
  prefix: string;
  rules: readonly { prefix: string; matcher: Ignore }[];
}

/**
 * The Python files below a folder, without virtual environments, hidden folders and what `.gitignore` files name.
 * Links are not followed. The walk is breadth-first and bounded, as the folder may be someone's whole home.
 */
export function listPythonFiles(root: string, limits = { folders: 25_000, entries: 200_000 }): FileListing {
  const files: string[] = [];
  const queue: Folder[] = [{ prefix: "", rules: [] }];
  let seen = 0;
  for (const [index, { prefix, rules: inherited }] of queue.entries()) {
    if (index >= limits.folders || seen >= limits.entries) return { files, truncated: true };
    const entries = entriesOf(join(root, prefix));
    seen += entries.length;
    if (prefix !== "" && entries.some((entry) => VIRTUAL_ENV_MARKERS.has(entry.name))) continue;
    const rules = entries.some((entry) => entry.name === ".gitignore" && entry.isFile())
      ? [...inherited, { prefix, matcher: matcherOf(join(root, prefix, ".gitignore")) }]
      : inherited;
    for (const entry of entries) {
      const path = prefix + entry.name;
      if (entry.isDirectory()) {
        if (!NEVER_SOURCE.test(entry.name) && !isIgnored(rules, `${path}/`)) queue.push({ prefix: `${path}/`, rules });
      } else if (entry.isFile() && entry.name.endsWith(".py") && !isIgnored(rules, path)) {
        files.push(path);
      }
    }
  }
  return { files, truncated: false };
}

/** As in git, the nearest ignore file with a matching rule decides. */
function isIgnored(rules: Folder["rules"], path: string): boolean {
  for (const { prefix, matcher } of rules.toReversed()) {
    const { ignored, unignored } = matcher.test(path.slice(prefix.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}

function matcherOf(file: string): Ignore {
  const matcher = ignore({ ignorecase: false, allowRelativePaths: true });
  try {
    return matcher.add(readFileSync(file, "utf8"));
  } catch {
    return matcher;
  }
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch {
    return [];
  }
}
