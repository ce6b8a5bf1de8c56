import { execFile } from "node:child_process";
import { basename, dirname } from "node:path";
import { promisify } from "node:util";
import { decodeSource } from "../inspect/source/content.js";

const REVISIONS = ["", "HEAD", "HEAD~1"];
const GIT_MS = 5000;

/** The texts that git has of a file: staged, committed, and one commit earlier. None outside a repository. */
export async function committedTexts(file: string): Promise<string[]> {
  const options = { cwd: dirname(file), encoding: "buffer", timeout: GIT_MS, maxBuffer: 8 << 20 } as const;
  const read = (revision: string) =>
    promisify(execFile)("git", ["cat-file", "blob", `${revision}:./${basename(file)}`], options);
  const results = await Promise.allSettled(REVISIONS.map(read));
  return results.flatMap((result) => (result.status === "fulfilled" ? [decodeSource(result.value.stdout)] : []));
}
