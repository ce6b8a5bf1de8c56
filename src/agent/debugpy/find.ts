import { join } from "node:path";
import { PodbreakError } from "../../errors.js";
import { PACKAGED_COPY, writeCopy } from "../../package-files.js";
import { fetchWheel } from "../../pip.js";
import { userFolder } from "../../user-folders.js";
import { readCopy } from "./copies.js";
import { DEBUGPY_VERSION, type DebugpyFiles, verifiedModules } from "./pin.js";

export interface Debugpy {
  /** Where this copy of debugpy was found. */
  origin: string;
  copy: DebugpyFiles;
  modules: Record<string, string>;
}

let packagedCopy: Promise<Debugpy | undefined> | undefined;

/** The copy that came with podbreak, which is read and verified once. */
export function packagedDebugpy(): Promise<Debugpy | undefined> {
  packagedCopy ??= verifiedCopy(PACKAGED_COPY);
  return packagedCopy;
}

/** Looks in `explicit` if given; else in the package, in the user's cache, and at last downloads it to that cache. */
export async function findDebugpy(explicit?: string, signal?: AbortSignal, packaged = PACKAGED_COPY): Promise<Debugpy> {
  const cache = join(userFolder("cache"), `debugpy-${DEBUGPY_VERSION}`);
  for (const origin of explicit ? [explicit] : [packaged, cache]) {
    const found = await (origin === PACKAGED_COPY ? packagedDebugpy() : verifiedCopy(origin));
    if (found) return found;
  }
  const hint = `Run \`pip download debugpy==${DEBUGPY_VERSION}\` anywhere, and pass the wheel as --debugpy. Any platform's will do.`;
  if (explicit)
    throw new PodbreakError("DEBUGPY_UNAVAILABLE", `${explicit} is not debugpy ${DEBUGPY_VERSION}.`, { hint });

  const { taken, complaints } = await fetchWheel(
    { arguments: [`debugpy==${DEBUGPY_VERSION}`], python: "3.12", take: verifiedCopy },
    signal,
  );
  if (!taken) {
    throw new PodbreakError("DEBUGPY_UNAVAILABLE", `debugpy ${DEBUGPY_VERSION} could not be downloaded.`, {
      hint,
      details: { complaints },
    });
  }
  await writeCopy(taken.copy, cache).catch(() => {}); // a read-only home costs only another download
  return { ...taken, origin: cache };
}

async function verifiedCopy(origin: string): Promise<Debugpy | undefined> {
  const copy = await readCopy(origin);
  const modules = verifiedModules(copy);
  return modules && { origin, copy, modules };
}
