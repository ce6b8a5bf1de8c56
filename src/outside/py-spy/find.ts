import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { PodbreakError } from "../../errors.js";
import { PACKAGED_COPY, writeCopy } from "../../package-files.js";
import { fetchWheel } from "../../pip.js";
import { userFolder } from "../../user-folders.js";

const PY_SPY_VERSION = "0.4.4";

/** The SHA-256 of each static build, by the CPU's name in `uname`. */
const DIGESTS: Readonly<Record<string, string>> = {
  x86_64: "a942634cb227b4e7104a2236462534c0ac4613e503f8a0e89a91e95ade0a7beb",
  aarch64: "fabb2d960b842f12544099d46007e2f087f466e3542defd0b4838fa70a640859",
};
export const MACHINES = Object.keys(DIGESTS);

const FOLDER = `py-spy-${PY_SPY_VERSION}`;

export interface PySpy {
  /** Where this copy was found. */
  origin: string;
  program: Buffer;
  /** The program and its licence, by their paths below `origin`. */
  copy: Record<string, Buffer>;
}

/** Looks in the package and in the user's cache, and at last downloads it to that cache. */
export async function findPySpy(machine: string, signal?: AbortSignal, packaged = PACKAGED_COPY): Promise<PySpy> {
  if (!MACHINES.includes(machine))
    throw new PodbreakError("READER_UNAVAILABLE", `podbreak has no py-spy for the ${machine} CPU.`, {
      hint: `It has builds for ${MACHINES.join(" and ")}.`,
    });
  const [programPath, licencePath] = [`${FOLDER}/${machine}`, `${FOLDER}/LICENSE`];

  async function read(origin: string, paths: string[]): Promise<PySpy | undefined> {
    const [program, licence] = await Promise.all(paths.map((path) => readFile(path).catch(() => undefined)));
    if (!program || createHash("sha256").update(program).digest("hex") !== DIGESTS[machine]) return undefined;
    return { origin, program, copy: { [programPath]: program, ...(licence && { [licencePath]: licence }) } };
  }

  const cache = userFolder("cache");
  for (const origin of [packaged, cache]) {
    const found = await read(origin, [join(origin, programPath), join(origin, licencePath)]);
    if (found) return found;
  }
  const inWheel = ["bin/py-spy", `py_spy-${PY_SPY_VERSION}.dist-info/licenses/LICENSE`];
  const take = (folder: string) =>
    read(
      cache,
      inWheel.map((path) => join(folder, path)),
    );
  const wanted = { arguments: [`py-spy==${PY_SPY_VERSION}`], python: "3.12", machine, take };
  const { taken, complaints } = await fetchWheel(wanted, signal);
  if (!taken) {
    throw new PodbreakError("READER_UNAVAILABLE", `py-spy ${PY_SPY_VERSION} could not be downloaded.`, {
      hint: `Take the program from its wheel for Linux on ${machine}, and save it as ${join(cache, programPath)}.`,
      details: { complaints },
    });
  }
  await writeCopy(taken.copy, cache).catch(() => {}); // a read-only home costs only another download
  return taken;
}
