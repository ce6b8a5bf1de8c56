import { join, posix } from "node:path";
import type { Candidate, MappingHints } from "./candidates.js";
import { below, localPathsOf, type Mapping } from "./paths.js";
import { count, type FilePair, type Proof } from "./proof.js";

/**
 * Chooses among overlapping mappings, so that a container file has one local file, and a local file the copy that runs.
 */
export function chooseProved(
  proofs: readonly Proof[],
  hints: MappingHints,
  runs: (remote: string) => boolean,
): Proof[] {
  const owners = chooseOwners(proofs, hints);
  const live = owners.filter((proof) => !owners.some((rival) => shadows(rival, proof, hints, runs)));
  return live.filter((proof) => !live.some((other) => other !== proof && implies(other, proof)));
}

/** With no container to ask, the candidate that explains most of the running files wins its remote folder. */
export function chooseUnproved(candidates: readonly Candidate[], hints: MappingHints): Mapping[] {
  const ranked = candidates
    .filter((candidate) => candidate.samples.length > 0)
    .sort(
      (a, b) =>
        configurationScore(b, hints) - configurationScore(a, hints) ||
        a.remote_root.length - b.remote_root.length ||
        b.samples.length - a.samples.length,
    );
  const chosen: Candidate[] = [];
  const remoteOf = (candidate: Candidate) =>
    candidate.samples.map((file) => posix.join(candidate.remote_root, below(candidate.local_root, file) ?? ""));
  for (const candidate of ranked) {
    const explained = new Set(chosen.flatMap(remoteOf));
    const isTaken = chosen.some((other) => other.remote_root === candidate.remote_root || implies(other, candidate));
    if (!isTaken && remoteOf(candidate).some((file) => !explained.has(file))) chosen.push(candidate);
  }
  return chosen;
}

/** Gives each container file to the best mapping that covers it, and drops the mappings that are left with none. */
function chooseOwners(proofs: readonly Proof[], hints: MappingHints): Proof[] {
  const ranked = proofs.toSorted(
    (a, b) =>
      count(b.pairs, "same") - count(a.pairs, "same") ||
      configurationScore(b, hints) - configurationScore(a, hints) ||
      b.pairs.length - a.pairs.length ||
      a.remote_root.length - b.remote_root.length ||
      a.local_root.length - b.local_root.length,
  );
  const owners: Proof[] = [];
  const claimed = new Set<string>();
  for (const proof of ranked) {
    const fresh = proof.pairs.filter((pair) => pair.verdict !== "empty" && !claimed.has(pair.remote));
    if (fresh.length === 0) continue;
    const isTaken = owners.some((owner) => owner.remote_root === proof.remote_root);
    // Two local folders were copied into one, as a service and a shared library are.
    const parts = isTaken
      ? splitByChild(proof).filter(({ pairs }) => pairs.every((pair) => !claimed.has(pair.remote)))
      : [proof];
    for (const part of parts) {
      owners.push(part);
      for (const pair of part.pairs) claimed.add(pair.remote);
    }
  }
  return owners;
}

function splitByChild(proof: Proof): Proof[] {
  const childOf = (pair: FilePair) => below(proof.local_root, pair.local)?.split("/")[0] ?? "";
  const children = new Set(proof.pairs.filter((pair) => pair.verdict === "same").map(childOf));
  return [...children].map((child) => ({
    local_root: join(proof.local_root, child),
    remote_root: posix.join(proof.remote_root, child),
    pairs: proof.pairs.filter((pair) => childOf(pair) === child),
  }));
}

/**
 * Whether both map the same local code, and it is `rival`'s copy that runs. A mapping is never shadowed by a narrower
 * one, because it covers other files too.
 */
function shadows(rival: Proof, proof: Proof, hints: MappingHints, runs: (remote: string) => boolean): boolean {
  if (rival === proof || below(rival.local_root, proof.local_root) === undefined) return false;
  const theirs = new Map(rival.pairs.map((pair) => [pair.local, pair.remote]));
  const copies = proof.pairs.flatMap(({ local, remote }) => {
    const other = theirs.get(local);
    return other === undefined || other === remote ? [] : [{ remote, other }];
  });
  const [first] = copies;
  if (first === undefined || copies.some(({ remote }) => runs(remote))) return false;
  return copies.some(({ other }) => runs(other)) || importRank(first.other, hints) < importRank(first.remote, hints);
}

/** Lower is imported first. Depth counts before order: `shop/cart.py` beats `src/shop/cart.py` in an earlier folder. */
function importRank(file: string, { importPath }: MappingHints): number {
  const ranks = importPath.map((folder, index) => {
    const rest = posix.isAbsolute(folder) ? below(folder, file, posix) : undefined;
    return rest === undefined ? Infinity : rest.split("/").length * importPath.length + index;
  });
  return Math.min(...ranks);
}

function implies(broad: Mapping, narrow: Mapping): boolean {
  return localPathsOf([broad], narrow.remote_root)[0] === narrow.local_root;
}

/** Scores 2 if a mount implies the mapping, 1 if its local side is in the build context, and otherwise 0. */
function configurationScore(mapping: Mapping, { mounts, buildContext }: MappingHints): number {
  if (mounts.some(({ local, remote }) => implies({ local_root: local, remote_root: remote }, mapping))) return 2;
  return buildContext !== undefined && below(buildContext, mapping.local_root) !== undefined ? 1 : 0;
}
