import { realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { PodbreakError } from "../../errors.js";
import type { Policy } from "./policy.js";

/** A checkout's files can be read, so whoever may name any folder as one can read any file of this machine. */
export async function admitSource({ sources }: Policy, folder: string, own: string): Promise<void> {
  if (!sources) return;
  const [wanted, roots] = await Promise.all([real(folder), Promise.all([own, ...sources].map(real))]);
  if (roots.map((root) => relative(root, wanted)).some((path) => path.split(sep)[0] !== ".." && !isAbsolute(path)))
    return;
  throw new PodbreakError("POLICY_DENIED", `The policy does not allow the checkout ${folder}.`, {
    hint: `It allows what is in: ${[own, ...sources].join(", ")}.`,
  });
}

/** Resolves symbolic links. Of a path that does not exist yet, it resolves the part that does. */
function real(path: string): Promise<string> {
  return realpath(path).catch(async () =>
    dirname(path) === path ? path : join(await real(dirname(path)), basename(path)),
  );
}
