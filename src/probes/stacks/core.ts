import { basename, dirname } from "node:path";
import { cut } from "../../cut.js";
import type { CheckoutOptions } from "../../inspect/mapping.js";
import { SourceMap } from "../../inspect/source/source-map.js";
import { filesUnder } from "../../outside/core/image-files.js";
import { readCore } from "../../outside/core/read.js";
import { pythonFilesOf } from "../own-frames.js";
import type { Mask } from "../requests/captured.js";
import type { SecretSources } from "../waiting-probe.js";
import { fromOutside } from "./observed.js";
import { maskOutside } from "./outside-secrets.js";
import { present } from "./present.js";
import type { Stacks } from "./shapes.js";

export interface CoreOptions {
  file: string;
  /** The folder that has the image's files. */
  root: string;
  checkout: CheckoutOptions;
  all: boolean;
  masking(sources: SecretSources): Mask;
  note(text: string): void;
}

/** The stacks in a core file, with their native frames and locals. */
export async function readCoreStacks(options: CoreOptions, signal: AbortSignal): Promise<Stacks> {
  const { pid, threads, crashed, signalName, unmatched } = await readCore(options.file, options.root, signal);
  if (unmatched.length > 0)
    options.note(
      `Native frames may be missing or wrong, as these files are missing or differ: ${cut(unmatched.join(", "), 300)}.`,
    );
  const groups = fromOutside(threads, threads, (thread) => (thread === crashed ? "crashed" : undefined));
  const runningFiles = pythonFilesOf(threads);
  const hints = { runningFiles, importPath: [...new Set(runningFiles.map(dirname))], workingDirs: [], mounts: [] };
  const remote = filesUnder(options.root);
  const hasSources = (await remote.hash(runningFiles)).some(Boolean);
  const sources = await SourceMap.derive({ ...options.checkout, hints, ...(hasSources && { remote }) });
  const worker = { instance: basename(options.file), pid, sources, tasks: [] };
  const observed = { ...worker, threads: maskOutside(groups, [], options.masking) };
  const stacks = await present([observed], [], options.all, options.note);
  const summary = crashed ? `${signalName}: ${stacks.summary}` : "The core file was not written for a crash.";
  return { ...stacks, healthy: false, summary };
}
