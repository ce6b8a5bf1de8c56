import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { messageOf, PodbreakError } from "../../errors.js";

const USABLE = /^[\x21-\x7E]{16,}$/;

/** There is always a token. It is never an option's value, which any user of the machine could read. */
export async function findToken(
  file: string | undefined,
  fromEnvironment: string | undefined,
): Promise<{ token: string; isNew: boolean }> {
  const given = file === undefined ? fromEnvironment : await read(file);
  if (given === undefined) return { token: randomBytes(24).toString("base64url"), isNew: true };
  if (USABLE.test(given.trim())) return { token: given.trim(), isNew: false };
  throw unusable(`The token in ${file ?? "PODBREAK_TOKEN"} must be at least 16 ASCII characters, with no space.`);
}

function read(file: string): Promise<string> {
  return readFile(file, "utf8").catch((cause) => {
    throw unusable(`The token cannot be read: ${messageOf(cause)}.`);
  });
}

function unusable(message: string): PodbreakError {
  return new PodbreakError("INVALID_ARGUMENT", message, { hint: "Make one with `openssl rand -hex 24`." });
}
