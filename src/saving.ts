import { readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf, PodbreakError } from "./errors.js";

/** podbreak neither reads nor replaces a larger file. */
export const MAX_FILE_BYTES = 64 * 1024 * 1024;

/** Throws unless the path is free in a folder that exists, or has a file that is empty or that `replaces` matches. */
export async function requireWritable(path: string, replaces: RegExp): Promise<void> {
  const [found, folder] = await Promise.all([path, dirname(path)].map((each) => stat(each).catch(() => undefined)));
  if (!folder?.isDirectory())
    throw new PodbreakError("INVALID_ARGUMENT", `${dirname(path)} is not a folder.`, {
      hint: "Create it, or choose another.",
    });
  if (!found) return;
  const isReadable = found.isFile() && found.size <= MAX_FILE_BYTES;
  const text = isReadable ? await readFile(path, "utf8").catch(() => undefined) : undefined;
  if (text !== undefined && (text === "" || replaces.test(text))) return;
  throw new PodbreakError("INVALID_ARGUMENT", `${path} exists, and is not podbreak's to replace.`, {
    hint: "Choose another name.",
  });
}

/** Writes a draft and renames it, so that the file appears whole or not at all. */
export async function replaceFile(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
  const draft = `${path}.${crypto.randomUUID().slice(0, 8)}.part`;
  try {
    await writeFile(draft, content, { mode, flag: "wx" });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw error;
  }
}

/** Saves a result where the user asked. Only its owner can read the file. */
export async function writePrivate(path: string, text: string): Promise<void> {
  await replaceFile(path, text, 0o600).catch((cause) => {
    throw new PodbreakError("FORBIDDEN", `${path} cannot be written: ${messageOf(cause)}`, {
      hint: "Choose another place.",
      cause,
    });
  });
}
