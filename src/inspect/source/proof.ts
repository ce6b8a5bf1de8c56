import { type Candidate, filesBelow } from "./candidates.js";
import type { Checkout } from "./checkout.js";
import { compareCompiled, isVersionOfCompiled } from "./compiled.js";
import type { ContainerFiles } from "./container-files.js";
import { areVersionsOfOneFile, decodeSource, digestOf } from "./content.js";
import { type Mapping, remotePathsOf } from "./paths.js";
import type { Outline } from "./remote-files.js";

export interface FilePair {
  local: string;
  remote: string;
  /** Two empty files are equal, and prove nothing. Neither does a compiled file that was not read. */
  verdict: "same" | "different" | "empty";
  /** Set for a compiled file that was asked for: its outline, or null if it cannot be read. */
  outline?: Outline | null | undefined;
}

/** A mapping with the files that exist on both of its sides. */
export interface Proof extends Mapping {
  pairs: FilePair[];
}

const MAX_CANDIDATES = 48;
const MAX_FILES = 200;
const MAX_READS = 12;
/** The most outlines that are read for one candidate. Reading compiled code takes far longer than hashing a file. */
const MAX_OUTLINES = 16;

export function count(pairs: readonly FilePair[], verdict: FilePair["verdict"]): number {
  return pairs.filter((pair) => pair.verdict === verdict).length;
}

export function filesToCompare(checkout: Checkout, { local_root }: Mapping): string[] {
  return filesBelow(checkout, local_root).slice(0, MAX_FILES);
}

/**
 * Keeps the candidates that file contents confirm. It compares a few files of each, and then all the files of those
 * that had any. That takes up to two round trips, and one more if most files differ. `observed` are the candidates that
 * running files or mounts point to.
 */
export async function prove(
  candidates: readonly Candidate[],
  observed: readonly Candidate[],
  checkout: Checkout,
  container: ContainerFiles,
): Promise<Proof[]> {
  const compare = createComparer(checkout, container);
  // These nearly always reach the second comparison. Asking for their files now often saves it a round trip.
  const ahead = observed
    .toSorted((a, b) => b.samples.length - a.samples.length)
    .slice(0, MAX_CANDIDATES)
    .map((each) => ({ ...each, samples: filesToCompare(checkout, each) }));
  const sampled = (await compare([...candidates, ...ahead]))
    .slice(0, candidates.length)
    .filter(({ pairs }) => pairs.length > 0)
    .sort((a, b) => count(b.pairs, "same") - count(a.pairs, "same"))
    .slice(0, MAX_CANDIDATES);
  const proofs = await compare(
    sampled.map((proof) => ({
      ...proof,
      samples: [...new Set([...proof.pairs.map((pair) => pair.local), ...filesToCompare(checkout, proof)])],
    })),
  );
  const mostlyMatches = ({ pairs }: Proof) => count(pairs, "same") >= Math.max(1, count(pairs, "different"));
  const settled = new Set(proofs.filter(mostlyMatches).flatMap(({ pairs }) => pairs.map((pair) => pair.remote)));
  const doubtful = proofs.filter(
    (proof) => !mostlyMatches(proof) && proof.pairs.some((pair) => !settled.has(pair.remote)),
  );
  const edited = await Promise.all(
    doubtful
      .slice(0, MAX_READS)
      .map(async (proof) => ((await isEditedCopy(proof, checkout, container)) ? [proof] : [])),
  );
  return [...proofs.filter(mostlyMatches), ...edited.flat()];
}

/** Returns a function that compares candidates' samples with the container's files, in one round trip per call. */
export function createComparer(
  checkout: Checkout,
  container: ContainerFiles,
): (candidates: readonly Candidate[]) => Promise<Proof[]> {
  const digests = new Map<string, string | undefined>();
  const localDigest = (file: string) => {
    if (!digests.has(file)) {
      const bytes = checkout.read(file);
      digests.set(file, bytes && digestOf(bytes));
    }
    return digests.get(file);
  };
  const empty = new Set(["", "\n"].map((text) => digestOf(Buffer.from(text))));
  const asked = new Set<string>();
  return async (candidates) => {
    const placed = candidates.map(({ local_root, remote_root, samples }) => ({
      local_root,
      remote_root,
      files: samples.flatMap((local) =>
        remotePathsOf([{ local_root, remote_root }], local).map((remote) => ({ local, remote })),
      ),
    }));
    const unasked = placed.flatMap(({ files }) => files.map((file) => file.remote)).filter((path) => !asked.has(path));
    const found = await container.hash(unasked);
    for (const path of unasked) asked.add(path);
    const outlines = await container.outlines(
      placed.flatMap(({ files }) =>
        files.flatMap(({ remote }) => (found.get(remote)?.compiled ? [remote] : [])).slice(0, MAX_OUTLINES),
      ),
    );
    return placed.map(({ files, ...mapping }) => ({
      ...mapping,
      pairs: files.flatMap((file): FilePair[] => {
        const { digest, compiled } = found.get(file.remote) ?? {};
        if (digest === undefined) return [];
        if (compiled) {
          const [outline, bytes] = [outlines.get(file.remote), checkout.read(file.local)];
          return [
            { ...file, outline, verdict: outline && bytes ? compareCompiled(decodeSource(bytes), outline) : "empty" },
          ];
        }
        return [
          { ...file, verdict: digest !== localDigest(file.local) ? "different" : empty.has(digest) ? "empty" : "same" },
        ];
      }),
    }));
  };
}

/** Whether the differing files are edited versions of each other, and not another project's with the same names. */
async function isEditedCopy({ pairs }: Proof, checkout: Checkout, container: ContainerFiles): Promise<boolean> {
  const different = pairs.filter((pair) => pair.verdict === "different").slice(0, 4);
  const alike = await Promise.all(
    different.map(async ({ local, remote, outline }) => {
      const bytes = checkout.read(local);
      if (bytes && outline) return isVersionOfCompiled(decodeSource(bytes), outline);
      return bytes !== undefined && areVersionsOfOneFile(decodeSource(bytes), (await container.text(remote)) ?? "");
    }),
  );
  return alike.length > 0 && alike.filter(Boolean).length * 2 > alike.length;
}
