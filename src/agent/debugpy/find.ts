import { join } from "node:path";
import { PodbreakError } from "../../errors.js";
import { PACKAGE_ROOT } from "../../package-files.js";
import { userFolder } from "../../user-folders.js";
import { readCopy, writeCopy } from "./copies.js";
import { download } from "./download.js";
import { DEBUGPY_VERSION, type DebugpyFiles, verifiedModules } from "./pin.js";

export const PACKAGED_COPY = join(PACKAGE_ROOT, "dist/vendor");

export interface Debugpy {
  /** Where this copy of debugpy was found. */
  origin: string;
  copy: DebugpyFiles;
  modules: Record<string, string>;
}

/** Looks in `explicit` if given; else in the package, in the user's cache, and at last downloads it to that cache. */
export async function findDebugpy(explicit?: string, signal?: AbortSignal, packaged = PACKAGED_COPY): Promise<Debugpy> {
  const cache = join(userFolder("cache"), `debugpy-${DEBUGPY_VERSION}`);
  for (const origin of explicit ? [explicit] : [packaged, cache]) {
    const copy = await readCopy(origin);
    const modules = verifiedModules(copy);
    if (modules) return { origin, copy, modules };
  }
  const hint = `Run \`pip download debugpy==${DEBUGPY_VERSION}\` anywhere, and pass the wheel as --debugpy. Any platform's will do.`;
  if (explicit)
    throw new PodbreakError("DEBUGPY_UNAVAILABLE", `${explicit} is not debugpy ${DEBUGPY_VERSION}.`, { hint });

  const { copy = {}, complaints } = await download(signal);
  const modules = verifiedModules(copy);
  if (!modules) {
    throw new PodbreakError("DEBUGPY_UNAVAILABLE", `debugpy ${DEBUGPY_VERSION} could not be downloaded.`, {
      hint,
      details: { complaints },
    });
  }
  await writeCopy(copy, cache).catch(() => {}); // a read-only home costs only another download
  return { origin: cache, copy, modules };
}
