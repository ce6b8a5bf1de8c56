import { existsSync } from "node:fs";
import { join } from "node:path";
import { run } from "./command.js";
import { LAB, LAB_STATE } from "./lab.js";
import { OWN_STATE } from "./pythons.js";
import type { Lack } from "./requirements.js";
import type { ContainerOptions } from "./services/container.js";

/** Real libraries that are installed on first use, in the lab if there is one. `test/lab/libraries.sh` has their versions. */
export interface Libraries {
  name: string;
  lack: Lack;
  /** The folder that they are installed in. */
  folder: string;
  /** The interpreter that can import them, given `env`. */
  python: string;
  env: Record<string, string>;
  install(): Promise<unknown>;
}

/** The set of that name, for that Python. With no `version`, the set has an interpreter of its own. */
export function libraries(name: string, version?: string): Libraries {
  const hasLab = existsSync(join(LAB_STATE, "python"));
  const isOwn = !hasLab && version !== undefined && existsSync(join(OWN_STATE, "python", version, "complete"));
  const state = isOwn ? OWN_STATE : LAB_STATE;
  const folder = join(state, "libraries", name);
  const missing = version ? `no CPython ${version} for Linux was found` : "the lab's interpreters are not installed";
  return {
    name,
    lack: hasLab || isOwn ? undefined : missing,
    folder,
    python: join(version ? join(state, "python", version) : folder, "bin/python"),
    env: version ? { PYTHONPATH: join(folder, "site-packages") } : {},
    install: () => run([LAB, "libraries", name], { env: { LAB_DIR: state } }),
  };
}

export const CURRENT = libraries("current", "3.13");
export const PREVIOUS = libraries("previous", "3.10");

/** The options of a container of that Python, in which the set can be imported. */
export async function mounted(name: string, version: string, options: ContainerOptions): Promise<ContainerOptions> {
  const { folder, install } = libraries(name, version);
  await install();
  return {
    ...options,
    image: version === "3.12" ? "static" : `python3.${Number(version.slice("3.".length))}`,
    env: { ...options.env, PYTHONPATH: "/libraries/site-packages" },
    runFlags: [...(options.runFlags ?? []), `--volume=${folder}/site-packages:/libraries/site-packages:ro`],
  };
}
