import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf } from "./errors.js";

const FLAGS = ["install", "--quiet", "--no-deps", "--only-binary=:all:"];
const INSTALLERS = [["python3", "-m", "pip"], ["python", "-m", "pip"], ["uv", "pip"], ["pip3"], ["pip"]];

export interface WantedWheel<T> {
  /** The requirement, with any flags for it. */
  arguments: readonly string[];
  /** The Python that it is for, such as `3.12`. */
  python: string;
  /** The CPU that it is for, if that is not this machine's. It is then for Linux too. */
  machine?: string;
  /** Takes what is needed from the folder, which is then removed. Undefined if that is not what was pinned. */
  take(folder: string): Promise<T | undefined>;
}

/** Fetches a wheel with the user's own pip or uv, so that their index and proxy apply. Nothing is installed. */
export async function fetchWheel<T>(
  { python, machine, take, ...wanted }: WantedWheel<T>,
  signal?: AbortSignal,
): Promise<{ taken?: T; complaints: string[] }> {
  const complaints: string[] = [];
  for (const [program = "", ...prefix] of INSTALLERS) {
    const folder = await mkdtemp(join(tmpdir(), "podbreak-"));
    const platform =
      program === "uv" ? `--python-platform=${machine}-manylinux2014` : `--platform=manylinux2014_${machine}`;
    const flags = [`--python-version=${python}`, ...(machine ? [platform] : []), `--target=${folder}`];
    try {
      await promisify(execFile)(program, [...prefix, ...FLAGS, ...flags, ...wanted.arguments], { signal, cwd: folder });
      const taken = await take(folder);
      if (taken !== undefined) return { taken, complaints };
      complaints.push(`${program}: what it fetched does not have the pinned hash`);
    } catch (error) {
      signal?.throwIfAborted();
      complaints.push(`${program}: ${messageOf(error).trim().split("\n").at(-1)}`);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
  return { complaints };
}
