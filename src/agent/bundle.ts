import { createHash } from "node:crypto";
import { bundle } from "../link/python.js";

let packed: { bundle: string; digest: string } | undefined;

/** The agent's source, and the digest by which a process knows that it has it already. */
export function agentBundle(): { bundle: string; digest: string } {
  if (!packed) {
    const text = bundle("importer.py", "podbreak_agent");
    packed = { bundle: text, digest: createHash("sha256").update(text).digest("hex").slice(0, 16) };
  }
  return packed;
}
