import { readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf, PodbreakError } from "./errors.js";

/** podbreak neither reads nor replaces a larger file. */
export const MAX_FILE_BYTES = 64 * 1024 * 1024;

/** Throws unless the path is free in a folder that exists, or has a file that `replaces` matches. */
export async function requireWritable(path: string, replaces: RegExp): Promise<void> {
  const [found, folder] = await Promise.all([path, dirname(path)].map((each) => stat(each).catch(() => undefined)));
  if (!folder?.isDirectory())
    throw new PodbreakError("INVALID_ARGUMENT", `${dirname(path)} is not a folder.`, {
      hint: "Create it, or choose another.",
    });
  if (!found) return;
  const text = found.isFile() && found.size <= MAX_FILE_BYTES ? await readFile(path, "utf8").catch(() => " ") : " ";
  if (text === "" || replaces.test(text)) return;
  throw new PodbreakError("INVALID_ARGUMENT", `${path} exists, and is not podbreak's to replace.`, {
    hint: "Choose another name.",
  });
}

/** The file appears whole or not at all, and only its owner can read it. */
export async function writeWhole(path: string, text: string): Promise<void> {
  const draft = `${path}.${process.pid}.part`;
  try {
    await writeFile(draft, text, { mode: 0o600, flag: "wx" });
    await rename(draft, path);
  } catch (cause) {
    await rm(draft, { force: true }).catch(() => {});
    throw new PodbreakError("FORBIDDEN", `${path} cannot be written: ${messageOf(cause)}`, {
      hint: "Choose another place.",
      cause,
    });
  }
}
