import { mkdir, readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, PodbreakError } from "../errors.js";
import { MAX_FILE_BYTES } from "../saving.js";
import { userFolder } from "../user-folders.js";
import { brokenReference, FORMAT, RecordingFile } from "./format.js";

export const CACHED_RECORDINGS = 20;
/** How podbreak begins a recording's file. */
export const RECORDING_START = /^\{\s*"format":\s*\d+,\s*"id":/;

export async function readRecording(path: string): Promise<RecordingFile> {
  const unreadable = (cause: unknown): never => {
    throw new PodbreakError("INVALID_ARGUMENT", `${path} cannot be read: ${messageOf(cause)}`, {
      hint: "Check the path.",
      cause,
    });
  };
  const found = await stat(path).catch(unreadable);
  if (!found.isFile() || found.size > MAX_FILE_BYTES) throw notARecording(path);
  return parseRecording(new TextDecoder().decode(await readFile(path).catch(unreadable)), path);
}

/** No message quotes the text, which may be any file of this machine. */
export function parseRecording(text: string, name: string): RecordingFile {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw RECORDING_START.test(text) ? damaged(name, "it is cut short, or is not valid JSON") : notARecording(name);
  }
  const { format, steps } = Object(json);
  if (Number.isInteger(format) && format > FORMAT) {
    throw new PodbreakError("BAD_RECORDING", `${name} has format ${format}, and this podbreak reads up to ${FORMAT}.`, {
      hint: "Open it with a newer podbreak.",
    });
  }
  if (format !== FORMAT || (steps === undefined && !RECORDING_START.test(text))) throw notARecording(name);
  const { data, error } = RecordingFile.safeParse(json);
  const wrong = data ? brokenReference(data) : error.issues[0]?.path.join(".");
  if (data && !wrong) return data;
  throw damaged(name, `${wrong} is missing or wrong`);
}

function notARecording(name: string): PodbreakError {
  return new PodbreakError("BAD_RECORDING", `${name} is not a podbreak recording.`, {
    hint: "Give the file that a recording was saved to. A page opens in a browser.",
  });
}

function damaged(name: string, how: string): PodbreakError {
  return new PodbreakError("BAD_RECORDING", `The recording ${name} is damaged: ${how}.`, {
    hint: "Copy it again, or record again.",
  });
}

/** A new path among the user's latest recordings. The oldest ones are removed to make room. */
export async function cachedPath(): Promise<string> {
  const folder = join(userFolder("cache"), "recordings");
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const names = (await readdir(folder)).filter((name) => /^\d{8}-\d{9}\.json$/.test(name)).sort();
  await Promise.all(names.slice(0, 1 - CACHED_RECORDINGS).map((name) => rm(join(folder, name), { force: true })));
  const digits = new Date().toISOString().replace(/\D/g, "");
  return join(folder, `${digits.slice(0, 8)}-${digits.slice(8)}.json`);
}
