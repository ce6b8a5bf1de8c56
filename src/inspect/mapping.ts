import type { Instance } from "../runtime/instance.js";
import { importPathOf } from "./import-path.js";
import type { Inspection } from "./inspection.js";
import type { Mapping } from "./source/paths.js";
import { SourceMap } from "./source/source-map.js";

/** The user's side of a mapping. */
export interface CheckoutOptions {
  root: string;
  explicit: readonly Mapping[];
}

/** What a traceback or an agent has shown of the code that runs. */
export interface Evidence {
  runningFiles?: readonly string[];
  importPath?: readonly string[];
  patched?: Readonly<Record<string, string>>;
}

/** Maps a running instance, proving each mapping by content. The map works as long as the inspection's relay does. */
export async function mapInspected(
  inspection: Inspection,
  checkout: CheckoutOptions,
  evidence: Evidence = {},
): Promise<SourceMap> {
  const { mounts, buildContext } = inspection.instance.config;
  const workingDirs = [...new Set([inspection.workingDir, ...inspection.workers.flatMap(({ cwd }) => cwd || [])])];
  const importPath = [...new Set([...(evidence.importPath ?? []), ...(await inspection.installation).importPath])];
  const hints = { importPath, workingDirs, runningFiles: evidence.runningFiles ?? [], mounts, buildContext };
  return SourceMap.derive({ ...checkout, remote: inspection.relay, hints, patched: evidence.patched });
}

/** Maps an instance that cannot be entered, from its configuration. Nothing is proved. */
export function mapConfigured(
  { config }: Instance,
  checkout: CheckoutOptions,
  evidence: Evidence = {},
): Promise<SourceMap> {
  const { command, workingDir = "/", env, mounts, buildContext } = config;
  const importPath = importPathOf(command, workingDir, env);
  const hints = {
    importPath,
    workingDirs: [workingDir],
    runningFiles: evidence.runningFiles ?? [],
    mounts,
    buildContext,
  };
  return SourceMap.derive({ ...checkout, hints });
}
