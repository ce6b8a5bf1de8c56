import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { cp, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { PodbreakError } from "../../errors.js";
import { PACKAGE_ROOT } from "../../package-files.js";
import { fetchWheel } from "../../pip.js";
import { userFolder } from "../../user-folders.js";

const PYSTACK_VERSION = "1.7.2";
export const READER_FOLDER = join(PACKAGE_ROOT, "src/python/core_reader");

/** The folder from which this machine's `python3` can import pystack. It is fetched into the cache on first use. */
export async function findPystack(signal: AbortSignal): Promise<string> {
  const asking = promisify(execFile)("python3", ["-I", "-c", "import sys; print(*sys.version_info[:2], sep='.')"]);
  const python = (await asking.catch(() => undefined))?.stdout.trim();
  if (!python || process.platform !== "linux") {
    throw new PodbreakError("READER_UNAVAILABLE", "Reading a core file takes Linux, with python3 on the PATH.", {
      hint: "Run podbreak in a Linux container that has both Node and Python.",
    });
  }
  const cache = join(userFolder("cache"), `pystack-${PYSTACK_VERSION}-${python}`);
  if (existsSync(cache)) return cache;

  async function take(folder: string): Promise<string> {
    const draft = `${cache}.${process.pid}`;
    await cp(folder, draft, { recursive: true });
    await rename(draft, cache).catch(() => rm(draft, { recursive: true })); // another podbreak was quicker
    return cache;
  }
  const pinned = ["--require-hashes", `--requirement=${join(READER_FOLDER, "requirements.txt")}`];
  const { taken, complaints } = await fetchWheel({ arguments: pinned, python, take }, signal);
  if (taken) return taken;
  throw new PodbreakError("READER_UNAVAILABLE", `pystack ${PYSTACK_VERSION} could not be downloaded.`, {
    hint: `Run \`python3 -m pip install --target ${cache} pystack==${PYSTACK_VERSION}\`.`,
    details: { complaints },
  });
}
