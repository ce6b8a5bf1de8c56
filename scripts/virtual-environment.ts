import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export interface Wanted {
  /** The interpreter that it is made from. */
  python: string;
  /** A file in pip's format. */
  requirements: string;
  folder: string;
  /** Called before the work, which takes a while. */
  onInstall?(): void;
}

/** Gives the interpreter of a virtual environment that has the requirements. It is made again when they change. */
export function virtualEnvironment({ python, requirements, folder, onInstall }: Wanted): string {
  const [own, stamp] = [join(folder, "bin/python"), join(folder, "complete")];
  const wanted = readFileSync(requirements, "utf8");
  if (existsSync(own) && existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return own;
  onInstall?.();
  execFileSync(python, ["-m", "venv", "--clear", folder], { stdio: "inherit" });
  execFileSync(own, ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", requirements], {
    stdio: "inherit",
  });
  writeFileSync(stamp, wanted);
  return own;
}
