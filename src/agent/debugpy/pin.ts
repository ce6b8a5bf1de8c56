import { createHash } from "node:crypto";

/**
 * The agent uses pydevd's private names, so no other release will do. To move the pin, change the version and the
 * digest, and run `test/session`.
 */
export const DEBUGPY_VERSION = "1.8.22";

/** The modules of debugpy that are sent: pydevd's tracing engine. All are pure Python, and the same in every wheel. */
const MODULES = [
  "_pydevd_bundle.pydevd_additional_thread_info_regular",
  "_pydevd_bundle.pydevd_breakpoints",
  "_pydevd_bundle.pydevd_dont_trace_files",
  "_pydevd_bundle.pydevd_frame",
  "_pydevd_bundle.pydevd_trace_dispatch_regular",
  "_pydevd_sys_monitoring._pydevd_sys_monitoring",
];

const DIGEST = "8be6b2e2212a5873316425e47846c0d0f5e9b05435cff081b989861b26ea7e09";

const pathOf = (module: string) => `debugpy/_vendored/pydevd/${module.replaceAll(".", "/")}.py`;

/** What a copy must hold, relative to the root of a wheel. */
export const DEBUGPY_FILES = MODULES.map(pathOf);
export const LICENCE_FILES = ["debugpy/ThirdPartyNotices.txt", `debugpy-${DEBUGPY_VERSION}.dist-info/licenses/LICENSE`];

/** A copy's files by their path in a wheel. */
export type DebugpyFiles = Readonly<Record<string, Uint8Array>>;

/** The text of each module by its name, or undefined if the copy is not the pinned release. */
export function verifiedModules(copy: DebugpyFiles): Record<string, string> | undefined {
  // Wheels for Windows have its line ends.
  const textOf = (module: string) =>
    Buffer.from(copy[pathOf(module)] ?? [])
      .toString()
      .replaceAll("\r\n", "\n");
  const modules = Object.fromEntries(MODULES.map((module) => [module, textOf(module)]));
  return createHash("sha256").update(JSON.stringify(modules)).digest("hex") === DIGEST ? modules : undefined;
}
