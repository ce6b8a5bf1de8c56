/** The page's script and style. The build replaces this module with its result. */
import { join } from "node:path";
import { build } from "esbuild";
import { PACKAGE_ROOT } from "../package-files.js";

async function bundled(entry: string): Promise<string> {
  const entryPoints = [join(PACKAGE_ROOT, "src/recording/page", entry)];
  const { outputFiles } = await build({ entryPoints, bundle: true, minify: true, write: false, target: "es2023" });
  return outputFiles.map(({ text }) => text).join("");
}

export const PAGE_ASSETS = { script: await bundled("main.ts"), style: await bundled("style.css") };
