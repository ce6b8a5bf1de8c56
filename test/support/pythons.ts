import { spawnSync } from "node:child_process";
import { join, resolve } from "node:path";
import { LAB_STATE, REPOSITORY } from "./lab.js";
import type { Lack } from "./requirements.js";

export const PYTHON_VERSIONS = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.15"] as const;

/** What the FastAPI and Flask fixtures and the shop import. The lab's interpreters all have these. */
export const WEB_MODULES = ["fastapi", "flask", "gunicorn", "uvicorn"];

/** The lab's interpreters, or others that were made ready: `VERSION/bin/python` in here. */
export const GIVEN_PYTHONS = resolve(process.env.PODBREAK_TEST_PYTHONS ?? join(LAB_STATE, "python"));
/** What the tests install for this machine's own interpreters, laid out as the lab's state is. */
export const OWN_STATE = join(REPOSITORY, ".cache/local");

export interface Python {
  version: string;
  /** The interpreter itself, never a version manager's shim. Usable only when nothing is lacking. */
  path: string;
  lack: Lack;
}

const PROBE = `
import importlib.util, sys
assert sys.platform == "linux" and sys.implementation.name == "cpython"
assert all(map(importlib.util.find_spec, sys.argv[1:]))
print("%d.%d" % sys.version_info[:2], sys.executable, end="")`;

/** CPython of that version which can import the modules: a given one, one on PATH, or that one's environment. */
export function python(version: string, modules: readonly string[] = []): Python {
  const inside = (folder: string) => join(folder, version, "bin/python");
  for (const candidate of [inside(GIVEN_PYTHONS), `python${version}`, "python3", inside(join(OWN_STATE, "python"))]) {
    const { stdout } = spawnSync(candidate, ["-c", PROBE, ...modules], { encoding: "utf8" });
    if (stdout?.startsWith(`${version} `)) return { version, path: stdout.slice(version.length + 1), lack: undefined };
  }
  const extras = modules.length > 0 ? ` with ${modules.join(", ")}` : "";
  return { version, path: `python${version}`, lack: `no CPython ${version}${extras} for Linux was found` };
}

/** One entry for each supported version, found or not. */
export function everyPython(modules: readonly string[] = []): Python[] {
  return PYTHON_VERSIONS.map((version) => python(version, modules));
}

/** For a test that any supported version will do for. 3.12 is preferred. */
export function anyPython(modules: readonly string[] = []): Python {
  const preferred = python("3.12", modules);
  if (!preferred.lack) return preferred;
  const other = everyPython(modules).findLast(({ lack }) => !lack);
  return other ?? { ...preferred, lack: preferred.lack.replace("3.12", "3.9 to 3.15") };
}
