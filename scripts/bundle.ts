import { chmod } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";
import { PACKAGE_ROOT } from "../src/package-files.js";

/** Writes the executable, and a chunk for each part that it loads on demand. `outdir` must be inside the package. */
export async function bundle(outdir: string): Promise<void> {
  await build({
    entryPoints: [join(PACKAGE_ROOT, "src/cli/podbreak.ts")],
    outdir,
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    packages: "external",
    format: "esm",
    platform: "node",
    target: "node20",
    logLevel: "warning",
  });
  await chmod(join(outdir, "podbreak.js"), 0o755);
}
