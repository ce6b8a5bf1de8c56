import { readFile } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { messageOf, PodbreakError } from "../../errors.js";
import type { Shell } from "../shell.js";

/**
 * The arguments that `snapshot` and `record` take from the command line besides their options. Their --timeout limits
 * the wait and not the call, so that they can still say why nothing came.
 */
export async function waitingInput(shell: Shell, target: string | undefined, body: string | undefined) {
  return { container: shell.target(target), timeout_s: shell.flags.timeout, body: await bodyOf(body) };
}

/** Only a command line reads a file for a body. A tool's argument never does. */
async function bodyOf(given: string | undefined): Promise<string | undefined> {
  if (!given?.startsWith("@")) return given;
  try {
    return given === "@-"
      ? await text(process.stdin)
      : new TextDecoder("utf-8", { fatal: true }).decode(await readFile(given.slice(1)));
  } catch (cause) {
    throw new PodbreakError("INVALID_ARGUMENT", `The body cannot be read from ${given.slice(1)}: ${messageOf(cause)}`, {
      hint: "Give a file of UTF-8 text. Send any other body with your own client, and choose it with --only.",
      cause,
    });
  }
}
