import { basename, dirname, join, posix, sep } from "node:path";
import type { Checkout } from "./checkout.js";
import { isStandardLibrary } from "./libraries.js";
import { below, installedPath, isSharedFolder, type Mapping, mappingBetween } from "./paths.js";

export interface MappingHints {
  /** The workers' sys.path in import order, as well as it is known. */
  importPath: readonly string[];
  workingDirs: readonly string[];
  /** Container paths known to run, library files included: the strongest evidence of which copy runs. */
  runningFiles: readonly string[];
  mounts: readonly { local: string; remote: string }[];
  buildContext?: string;
}

/** A guess at a mapping, with the local files that would test it. */
export interface Candidate extends Mapping {
  samples: string[];
}

const MAX_FOLDERS = 300;
const MAX_REMOTE_FOLDERS = 16;
const MAX_NAMESAKES = 24;
const SAMPLES = 6;

/** Guesses from the files that run, and from mounts. These are usable even with no container to check them against. */
export function observedCandidates(checkout: Checkout, root: string, hints: MappingHints): Candidate[] {
  const candidates: Candidate[] = [];
  for (const remote of hints.runningFiles.filter(posix.isAbsolute).map(posix.normalize)) {
    for (const { file } of checkout.matchSuffix(remote).slice(0, MAX_NAMESAKES)) {
      if (below(root, file) !== undefined) candidates.push({ ...mappingBetween(root, file, remote), samples: [file] });
    }
  }
  for (const mount of hints.mounts) {
    const inside = checkout.canonical(mount.local);
    const rest = below(mount.local, root);
    if (inside === undefined && rest === undefined) continue;
    const local_root = inside ?? root;
    const remote_root = posix.resolve("/", mount.remote, inside === undefined ? (rest ?? "") : "");
    candidates.push({ local_root, remote_root, samples: filesBelow(checkout, local_root).slice(0, SAMPLES) });
  }
  return merge(candidates);
}

/**
 * Pairs every local folder with every folder that the workers import from. Most are wrong, so `prove` must check them.
 */
export function importCandidates(checkout: Checkout, root: string, hints: MappingHints): Candidate[] {
  const remoteFolders = [...new Set([...hints.workingDirs, ...hints.importPath].filter(posix.isAbsolute))]
    .map((folder) => posix.resolve(folder))
    .filter((folder) => !isStandardLibrary(folder) && !/\/python\d+t?\.zip$/.test(folder))
    .slice(0, MAX_REMOTE_FOLDERS);
  const candidates: Candidate[] = [];
  const folders = sampleFolders(checkout, root, hints.buildContext);
  for (const remote of remoteFolders) {
    for (const [folder, samples] of folders) {
      const isSubpackage = checkout.version(join(dirname(folder), "__init__.py")) !== undefined && folder !== root;
      // The folder may have been copied under its own name, or its contents may have.
      if (!isSubpackage)
        candidates.push({ local_root: folder, remote_root: posix.join(remote, basename(folder)), samples });
      if (!isSharedFolder(remote)) candidates.push({ local_root: folder, remote_root: remote, samples });
      else if (folder === root || basename(folder) === "src") {
        for (const file of samples.filter((sample) => dirname(sample) === folder)) {
          candidates.push({ local_root: file, remote_root: posix.join(remote, basename(file)), samples: [file] });
        }
      }
    }
  }
  return candidates.filter(({ remote_root }) => installedPath(remote_root) !== "");
}

export function filesBelow(checkout: Checkout, folder: string): string[] {
  const prefix = join(folder, sep);
  return checkout.files.filter((file) => file === folder || file.startsWith(prefix));
}

/** Joins the candidates that name the same mapping. */
export function merge(candidates: readonly Candidate[]): Candidate[] {
  const merged = new Map<string, Candidate>();
  for (const candidate of candidates) {
    const key = `${candidate.local_root}\0${candidate.remote_root}`;
    const samples = new Set([...(merged.get(key)?.samples ?? []), ...candidate.samples]);
    merged.set(key, { ...candidate, samples: [...samples].slice(0, 4 * SAMPLES) });
  }
  return [...merged.values()];
}

/**
 * The shallowest folders, each with a few sample files. They come from different children, as an image may omit some.
 */
function sampleFolders(checkout: Checkout, root: string, buildContext: string | undefined): [string, string[]][] {
  const folders = new Map<string, Map<string, string>>();
  for (const file of checkout.files) {
    if (basename(file) === "__init__.py" && checkout.files.length > MAX_FOLDERS) continue;
    for (let child = file; child !== root && child !== dirname(child); child = dirname(child)) {
      const children = folders.get(dirname(child)) ?? new Map<string, string>();
      folders.set(dirname(child), children);
      if (children.has(child)) break;
      children.set(child, file);
    }
  }
  const context = join((buildContext && checkout.canonical(buildContext)) ?? root, sep);
  const rank = (folder: string) => folder.split(sep).length + (join(folder, sep).startsWith(context) ? 0 : 100);
  return [...folders]
    .filter(([folder]) => below(root, folder) !== undefined)
    .sort(([a], [b]) => rank(a) - rank(b))
    .slice(0, MAX_FOLDERS)
    .map(([folder, children]) => {
      const files = [...children.values()];
      // Loose files come first in the listing, and packages last.
      return [folder, [...new Set([...files.slice(0, SAMPLES / 2), ...files.slice(-SAMPLES / 2)])]];
    });
}
