import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { run } from "./command.js";
import { REPOSITORY } from "./lab.js";

/** A folder for PYTHONPATH, which pip fills on first use. It is kept in `.cache/NAME`, so other packages need another name. */
export async function pipInstalled(name: string, pipArguments: string[], python = "python3"): Promise<string> {
  const folder = join(REPOSITORY, ".cache", name);
  if (existsSync(folder)) return folder;
  const draft = `${folder}-${crypto.randomUUID()}`;
  await run([python, "-m", "pip", "install", "--quiet", `--target=${draft}`, ...pipArguments]);
  // Another suite may have got there first.
  await rename(draft, folder).catch(() => rm(draft, { recursive: true }));
  return folder;
}
