import { homedir } from "node:os";
import { join } from "node:path";

/** podbreak's own folder for things that can be made again (`cache`), or that the user would miss (`state`). */
export function userFolder(kind: "cache" | "state"): string {
  const { env, platform } = process;
  const chosen = kind === "cache" ? env.XDG_CACHE_HOME : env.XDG_STATE_HOME;
  if (chosen) return join(chosen, "podbreak");
  if (platform === "win32") return join(env.LOCALAPPDATA ?? homedir(), "podbreak", kind);
  return join(homedir(), kind === "cache" ? ".cache" : ".local/state", "podbreak");
}
