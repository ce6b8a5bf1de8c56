import { join } from "node:path";
import { run } from "../support/command.js";
import type { Answer } from "../support/mcp.js";

/** Runs `libraries/with_NAME.py`, and gives what it has seen. */
export async function seenWith(
  name: string,
  { python, env }: { python: string; env?: Record<string, string> },
  ...args: string[]
): Promise<Answer> {
  const script = join(import.meta.dirname, "libraries", `with_${name}.py`);
  return JSON.parse(await run([python, "-B", script, ...args], { env }));
}

/** The names of the messages that are not what `str` gives. */
export function unlikeStr({ messages }: Answer): string[] {
  return Object.keys(messages).filter((name) => messages[name].ours !== messages[name].true);
}
