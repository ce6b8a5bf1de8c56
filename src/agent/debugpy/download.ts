import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf } from "../../errors.js";
import { readCopy } from "./copies.js";
import { DEBUGPY_VERSION, type DebugpyFiles, verifiedModules } from "./pin.js";

const FLAGS = ["install", "--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.12"];
const INSTALLERS = [["python3", "-m", "pip"], ["python", "-m", "pip"], ["uv", "pip"], ["pip3"], ["pip"]];

/** Fetches debugpy with the user's own pip or uv, so that their index and proxy apply. Nothing is installed. */
export async function download(signal?: AbortSignal): Promise<{ copy?: DebugpyFiles; complaints: string[] }> {
  const folder = await mkdtemp(join(tmpdir(), "podbreak-"));
  const complaints: string[] = [];
  try {
    for (const [program = "", ...prefix] of INSTALLERS) {
      const args = [...prefix, ...FLAGS, `--target=${folder}`, `debugpy==${DEBUGPY_VERSION}`];
      try {
        await promisify(execFile)(program, args, { signal, cwd: folder });
        const copy = await readCopy(folder);
        if (verifiedModules(copy)) return { copy, complaints };
        complaints.push(`${program}: what it fetched does not have the pinned hash`);
      } catch (error) {
        signal?.throwIfAborted();
        complaints.push(`${program}: ${messageOf(error).trim().split("\n").at(-1)}`);
      }
    }
    return { complaints };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
