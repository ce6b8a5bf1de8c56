import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { run } from "../support/command.js";
import { REPOSITORY } from "../support/lab.js";
import type { Lack } from "../support/requirements.js";
import { type Platform, platform } from "./platform.js";

const canInstall =
  process.getuid?.() === 0 &&
  process.arch === "x64" &&
  existsSync("/etc/debian_version") &&
  spawnSync("micromamba", ["--version"]).status === 0;

export const labLack: Lack = canInstall
  ? undefined
  : "building this platform needs root and micromamba on x86_64 Debian";

/** The path of `musl` or of one of `test/lab/odd-python`'s interpreters, which is built first if it is missing. */
export async function labPython(kind: string): Promise<string> {
  const script = (name: string) => join(REPOSITORY, "test/lab", name);
  return (await run(kind === "musl" ? [script("musl")] : [script("odd-python"), kind])).trim();
}

export function onLabPython(kind: string): Platform {
  return async (...scenario) => platform(await labPython(kind))(...scenario);
}
