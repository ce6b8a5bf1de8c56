import { join } from "node:path";
import { run } from "../support/command.js";
import { type ImageKind, image } from "../support/docker.js";
import { REPOSITORY } from "../support/lab.js";

export const PROGRAMS = join(REPOSITORY, "test/injector/programs");
/** All that a scenario reads. Another machine must have these at the same paths. */
export const SOURCES = [PROGRAMS, join(REPOSITORY, "src/python/podbreak_injector")];

/** Runs `MODULE.FUNCTION` of the programs folder somewhere, and gives what it returned. */
export type Platform = (scenario: string, ...args: (string | number)[]) => Promise<unknown>;

export function platform(python: string, execute: (command: string[]) => Promise<string> = run): Platform {
  return async (scenario, ...args) =>
    JSON.parse(await execute([python, "-I", "-S", "-B", join(PROGRAMS, "scenario.py"), scenario, ...args.map(String)]));
}

export const UNPRIVILEGED = ["--user", "1000:1000", "--cap-drop", "ALL", "--security-opt", "no-new-privileges"];
export const WITH_SOURCES = ["--network", "none", ...SOURCES.flatMap((path) => ["--volume", `${path}:${path}:ro`])];

/** A new container for each scenario. */
export function inContainer(kind: ImageKind, flags: readonly string[] = UNPRIVILEGED): Platform {
  return platform("python", async (command) =>
    run(["docker", "run", "--rm", ...WITH_SOURCES, ...flags, await image(kind), ...command]),
  );
}

/** The verdict on a process that `check` and `inject` both refuse without tracing it. */
export const refused = (reason: string) => ({ check: reason, inject: reason, touched: false });
