import { statSync } from "node:fs";
import { posix, resolve } from "node:path";
import { PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import { importCandidates, type MappingHints, merge, observedCandidates } from "./candidates.js";
import type { Checkout } from "./checkout.js";
import { chooseProved, chooseUnproved } from "./choice.js";
import { NOT_VERIFIED, PARTLY_VERIFIED } from "./compiled.js";
import type { ContainerFiles } from "./container-files.js";
import { below, type Mapping, narrowestFirst, remotePathsOf } from "./paths.js";
import { createComparer, filesToCompare, type Proof, prove } from "./proof.js";

export interface Derivation {
  mappings: Mapping[];
  /** For mappings that go through a symbolic link in the container, the same mappings with the link resolved. */
  aliases: Mapping[];
  /** The mapped folders as compiled code names them, where that differs. They may be relative. */
  compiledRoots: string[];
  drifted: string[];
  notes: string[];
}

interface Inputs {
  root: string;
  checkout: Checkout;
  container: ContainerFiles | undefined;
  hints: MappingHints;
  explicit: readonly Mapping[];
}

/** Makes the user's mappings absolute, and refuses those that cannot work. */
export function checkMappings(root: string, mappings: readonly Mapping[]): Mapping[] {
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
    throw new PodbreakError("INVALID_ARGUMENT", `The source folder ${root} does not exist.`, {
      hint: `Pass the checkout's folder with ${mention.setting("source")}.`,
    });
  }
  return mappings.map(({ local_root, remote_root }) => {
    const local = resolve(root, local_root);
    const hint = "A mapping is LOCAL=REMOTE, such as ./src=/app.";
    if (!statSync(local, { throwIfNoEntry: false })) {
      throw new PodbreakError("INVALID_ARGUMENT", `The mapping's local side, ${local}, does not exist.`, { hint });
    }
    if (!posix.isAbsolute(remote_root)) {
      throw new PodbreakError("INVALID_ARGUMENT", `The mapping's remote side, ${remote_root}, is not absolute.`, {
        hint,
      });
    }
    return { local_root: local, remote_root: posix.resolve(remote_root) };
  });
}

export async function deriveMappings({ root, checkout, container, hints, explicit }: Inputs): Promise<Derivation> {
  const notes = checkout.truncated
    ? [`${root} is too large to search whole. Pass the project's folder with ${mention.setting("source")}.`]
    : [];
  const isOutsideExplicit = (mapping: Mapping) =>
    explicit.every(
      ({ local_root, remote_root }) =>
        below(local_root, mapping.local_root) === undefined &&
        below(remote_root, mapping.remote_root, posix) === undefined,
    );
  const observed = observedCandidates(checkout, root, hints);
  if (container === undefined) {
    const mappings = sortedMappings([...explicit, ...chooseUnproved(observed.filter(isOutsideExplicit), hints)]);
    return { mappings, aliases: [], compiledRoots: [], drifted: [], notes };
  }

  const candidates = merge([...observed, ...importCandidates(checkout, root, hints)]).filter(isOutsideExplicit);
  const compare = createComparer(checkout, container);
  const [proofs, given] = await Promise.all([
    prove(candidates, observed.filter(isOutsideExplicit), checkout, container),
    compare(explicit.map((mapping) => ({ ...mapping, samples: filesToCompare(checkout, mapping) }))),
  ]);
  const running = new Set(hints.runningFiles);
  const chosen = [...given, ...chooseProved(proofs, hints, (file) => running.has(file))];
  const mappings = sortedMappings(chosen);
  // A file in a copy that does not run may differ without harm.
  const drifted = chosen
    .flatMap(({ pairs }) => pairs)
    .filter(({ local, remote, verdict }) => verdict === "different" && remotePathsOf(mappings, local)[0] === remote)
    .map((pair) => pair.local);

  for (const { local_root, remote_root } of given.filter(({ pairs }) => pairs.length === 0)) {
    notes.push(`No Python file of ${local_root} is in the container's ${remote_root}. Check that mapping.`);
  }
  if (mappings.length === 0) {
    notes.push(
      `Nothing in ${root} matches the container's code, so its own paths are used. Pass the checkout with ${mention.setting("source")}.`,
    );
  }
  if (drifted.length > 0) notes.push(driftNote(root, drifted));
  const outlines = chosen.flatMap(({ pairs }) => pairs.map(({ outline }) => outline));
  if (outlines.some(Boolean)) notes.push(PARTLY_VERIFIED);
  if (outlines.includes(null)) notes.push(NOT_VERIFIED);
  const compiledRoots = [...new Set(chosen.flatMap(compiledRootsOf))];
  return { mappings, aliases: aliasesOf(chosen, container), compiledRoots, drifted: [...new Set(drifted)], notes };
}

function compiledRootsOf({ remote_root, pairs }: Proof): string[] {
  return pairs.flatMap(({ remote, outline }) => {
    if (!outline || outline.name === remote) return [];
    let root = outline.name;
    for (const part of (below(remote_root, remote, posix) ?? "").split("/").reverse()) {
      if (posix.basename(root) !== part) break;
      root = posix.dirname(root);
    }
    return [root];
  });
}

function driftNote(root: string, files: readonly string[]): string {
  const names = files.slice(0, 3).map((file) => below(root, file) ?? file);
  const more = files.length > names.length ? ` and ${files.length - names.length} more` : "";
  return `The checkout differs from the container in ${names.join(", ")}${more}. Line numbers are translated.`;
}

function aliasesOf(proofs: readonly Proof[], container: ContainerFiles): Mapping[] {
  return proofs.flatMap(({ local_root, remote_root, pairs }) => {
    const roots = pairs.flatMap(({ remote }) => {
      const [real, rest] = [container.known(remote)?.real ?? remote, remote.slice(remote_root.length)];
      return real !== remote && real.endsWith(rest) ? [real.slice(0, real.length - rest.length)] : [];
    });
    return [...new Set(roots)].filter(posix.isAbsolute).map((real) => ({ local_root, remote_root: real }));
  });
}

function sortedMappings(mappings: readonly Mapping[]): Mapping[] {
  return narrowestFirst(mappings, "remote_root").map(({ local_root, remote_root }) => ({ local_root, remote_root }));
}
