import { chmod } from "node:fs/promises";
import { join } from "node:path";
import { build, type Metafile, type Plugin } from "esbuild";
import { PACKAGE_ROOT } from "../src/package-files.js";

/** What dockerode loads for building images and for its own ssh. podbreak uses neither, and they take 150 ms to load. */
const UNUSED_BY_DOCKERODE = /^(ssh2|tar-fs|protobufjs|@grpc\/.*|@balena\/dockerignore|\.\/(session|buildkit|ssh))$/;

const leaveOutUnused: Plugin = {
  name: "leave out unused",
  setup(plugin) {
    plugin.onResolve({ filter: UNUSED_BY_DOCKERODE }, ({ path, importer }) =>
      /[\\/]docker(ode|-modem)[\\/]/.test(importer) ? { path, namespace: "unused" } : undefined,
    );
    plugin.onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "module.exports = {}" }));
  },
};

/**
 * Writes the executable, the library, and a chunk for each part that they load on demand. Every dependency is
 * inside, so that starting reads few files and installing needs no network. `outdir` must be inside the package.
 */
export async function bundle(outdir: string): Promise<Metafile> {
  const { metafile } = await build({
    absWorkingDir: PACKAGE_ROOT,
    entryPoints: { podbreak: "src/cli/podbreak.ts", index: "src/index.ts" },
    outdir,
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    minifyWhitespace: true,
    // Bundled CommonJS packages call `require` for Node's own modules.
    banner: {
      js: 'import { createRequire as _createRequire } from "node:module"; const require = _createRequire(import.meta.url);',
    },
    plugins: [leaveOutUnused],
    metafile: true,
    logLevel: "error",
  });
  await chmod(join(outdir, "podbreak.js"), 0o755);
  return metafile;
}
