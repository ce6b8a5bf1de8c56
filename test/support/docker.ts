import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { run } from "./command.js";
import { inLab, LAB, REPOSITORY } from "./lab.js";
import type { Lack } from "./requirements.js";

const answers = (program: string, ...args: string[]) =>
  spawnSync(program, args, { stdio: "ignore", timeout: 30_000 }).status === 0;

export const dockerLack: Lack = answers("docker", "version") ? undefined : "no Docker engine answers";

/** How Compose is called here, if it is installed. */
export function composeCommand(): string[] | undefined {
  if (inLab) return ["docker-compose"];
  return answers("docker", "compose", "version") ? ["docker", "compose"] : undefined;
}

export const composeLack = (): Lack => dockerLack ?? (composeCommand() ? undefined : "Compose is not installed");

export const docker = (...args: string[]) => run(["docker", ...args]);

/**
 * All but `python3.8` and `no-python` have FastAPI, Flask, gunicorn and uvicorn, and answer to `python`.
 *
 * - `static`: 3.12 with libpython linked into the executable. Outside the lab it is the same as `shared`.
 * - `shared`: 3.12 with a shared libpython, as in `python:slim`.
 * - `non-pie`: Debian's python3, with no pip, and asyncio's own loop where the others have uvloop.
 * - `servers`: 3.12 with gevent, Django, Celery, uWSGI, hypercorn, granian, setproctitle and tini. Slow to build.
 * - `old-servers`: Debian's 3.11 with Flask, gunicorn, gevent, Celery and uWSGI 2.0.21.
 * - `stock`: `static` with gdb and debugpy, for the benchmark.
 * - `python3.N`: another version.
 */
export type ImageKind =
  "static" | "shared" | "non-pie" | "servers" | "old-servers" | "stock" | "no-python" | `python3.${number}`;

const built = new Map<ImageKind, Promise<string>>();

/** The name of a base image, which is built first if it is missing. */
export function image(kind: ImageKind = "static"): Promise<string> {
  const name = built.get(kind) ?? build(kind);
  built.set(kind, name);
  return name;
}

async function build(kind: ImageKind): Promise<string> {
  const name = `${inLab ? "podbreak-lab" : "podbreak-test"}/${kind}`;
  if (await docker("images", "--quiet", name)) return name;
  if (inLab) {
    await run([LAB, "images", kind]);
  } else {
    const folder = join(REPOSITORY, "test/support/images");
    const [base, ...settings] = recipe(kind);
    const flags = settings.flatMap((setting) => ["--build-arg", setting]);
    await docker("build", "--tag", name, "--file", join(folder, `${base}.Dockerfile`), ...flags, folder);
  }
  return name;
}

const WEB = "PACKAGES=fastapi flask gunicorn uvicorn[standard]<0.49";

/** A Dockerfile's name, then its build arguments. */
function recipe(kind: ImageKind): string[] {
  switch (kind) {
    case "static":
    case "shared":
      return ["python", WEB];
    case "servers":
      return [
        "python",
        `${WEB} gevent django celery uwsgi hypercorn granian setproctitle`,
        "DEBIAN_PACKAGES=gcc libc6-dev tini",
      ];
    case "non-pie":
      return ["debian", "DEBIAN_PACKAGES=python3 python3-fastapi python3-uvicorn python3-flask gunicorn"];
    case "old-servers":
      return [
        "debian",
        "DEBIAN_PACKAGES=python3 python3-flask gunicorn python3-gevent python3-celery uwsgi-core uwsgi-plugin-python3",
      ];
    case "stock":
      return ["python", `${WEB} debugpy==1.8.22`, "DEBIAN_PACKAGES=gdb"];
    case "no-python":
      return ["debian"];
    case "python3.8":
      return ["python", "VERSION=3.8"];
    default:
      return ["python", `VERSION=${kind.slice("python".length)}`, WEB];
  }
}
