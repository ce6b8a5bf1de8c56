import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { DEBUGPY_VERSION } from "../../src/agent/debugpy/pin.js";
import { run } from "../support/command.js";
import { REPOSITORY } from "../support/lab.js";
import type { App } from "../support/service.js";

/** A folder for PYTHONPATH with the whole of debugpy, as a user would have installed it. */
export async function stockDebugpy(): Promise<string> {
  const folder = join(REPOSITORY, ".cache", `stock-debugpy-${DEBUGPY_VERSION}`);
  if (existsSync(folder)) return folder;
  const draft = `${folder}-${crypto.randomUUID()}`;
  const flags = ["--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.12", `--target=${draft}`];
  await run(["python3", "-m", "pip", "install", ...flags, `debugpy==${DEBUGPY_VERSION}`]);
  // Another suite may have got there first.
  await rename(draft, folder).catch(() => rm(draft, { recursive: true }));
  return folder;
}

/** The app as `python -m debugpy --listen` starts it. */
export function listening(app: App, port: number, ...flags: string[]): App {
  const debugpy = ["-Xfrozen_modules=off", "-m", "debugpy", "--listen", `127.0.0.1:${port}`, ...flags];
  return { ...app, command: ["python", ...debugpy, ...app.command.slice(1)] };
}
