import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { SourceMap } from "../../src/inspect/source/source-map.js";
import { readLog } from "../../src/plan/log/log-reader.js";
import { makePlan } from "../../src/plan/planner.js";
import { endpointFrom } from "../../src/toolkit/fields/endpoint.js";

export const SAMPLES = fileURLToPath(new URL("samples", import.meta.url));

/** The cases of a folder of samples, with absolute paths. */
export function casesOf(name: string) {
  const folder = join(SAMPLES, name);
  return JSON.parse(readFileSync(join(folder, "cases.json"), "utf8")).map((each) => ({
    ...each,
    root: join(folder, each.app),
    text: readFileSync(join(folder, each.log), "utf8"),
  }));
}

/** Plans as `plan --logs` does. */
export async function planOf(
  root: string,
  log: string | Uint8Array[],
  commands: string[][] = [],
  patterns: string[] = [],
  buildContext?: string,
) {
  const only = endpointFrom(patterns);
  const source = await SourceMap.derive({
    root,
    hints: { importPath: [], workingDirs: [], runningFiles: [], mounts: [] },
  });
  return makePlan({
    log: await readLog(typeof log === "string" ? [Buffer.from(log)] : log, only?.matches),
    source,
    commands,
    only,
    buildContext,
  });
}

/** What must not depend on how a log was saved. */
export async function answerOf(root: string, log: string | Uint8Array[]) {
  const { targets, inferred_endpoint, failures } = await planOf(root, log);
  return {
    endpoint: inferred_endpoint,
    places: targets.map(({ file, line }) => `${relative(root, file)}:${line}`),
    failures: failures.map(({ summary, count }) => `${count} ${summary}`),
  };
}
