import { chmod } from "node:fs/promises";
import { join, relative } from "node:path";
import { build, type Metafile, type Plugin } from "esbuild";
import { GRAMMAR } from "../src/cli/grammar/derive.js";
import { SCHEMAS } from "../src/mcp/schemas.js";
import { PACKAGE_ROOT } from "../src/package-files.js";
import { PAGE_ASSETS } from "../src/recording/page-assets.js";

/** What libraries load at once for features that podbreak does not use. */
const UNUSED = [
  // Building images, and dockerode's own ssh.
  {
    by: /[\\/]docker(ode|-modem)[\\/]/,
    modules: /^(ssh2|tar-fs|protobufjs|@grpc\/.*|@balena\/dockerignore|\.\/(session|buildkit|ssh))$/,
  },
  // The MCP SDK's default schema validator. The server is given another.
  { by: /@modelcontextprotocol[\\/]/, modules: /^ajv(-formats)?$/ },
  // Subcommands that are programs of their own.
  { by: /[\\/]commander[\\/]/, modules: /^node:child_process$/ },
];

const leaveOutUnused: Plugin = {
  name: "leave out unused",
  setup(plugin) {
    for (const { by, modules } of UNUSED) {
      plugin.onResolve({ filter: modules }, ({ path, importer }) =>
        by.test(importer) ? { path, namespace: "unused" } : undefined,
      );
    }
    plugin.onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "module.exports = {}" }));
  },
};

/** `import` of one of Node's own modules reads every export, and so loads all that Node would load on demand. */
const requireBuiltins: Plugin = {
  name: "require builtins",
  setup(plugin) {
    // The suffix gives each importer a copy. A shared one would become one more chunk to read.
    plugin.onResolve({ filter: /^node:/ }, ({ path, kind, importer }) =>
      kind === "import-statement"
        ? { path, namespace: "builtin", suffix: `?${relative(PACKAGE_ROOT, importer)}` }
        : undefined,
    );
    plugin.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = require("${path}")`,
    }));
  },
};

/**
 * What is derived from the operations is derived here, so that `--help` loads none and `mcp` converts no schema.
 * So is the script of a recording's page.
 */
const inlineDerived: Plugin = {
  name: "inline derived",
  setup(plugin) {
    plugin.onLoad({ filter: /[\\/]cli[\\/]grammar[\\/]derive\.ts$/ }, () => ({
      contents: `export const GRAMMAR = ${JSON.stringify(GRAMMAR)};`,
    }));
    plugin.onLoad({ filter: /[\\/]recording[\\/]page-assets\.ts$/ }, () => ({
      contents: `export const PAGE_ASSETS = ${JSON.stringify(PAGE_ASSETS)};`,
    }));
    // V8 reads JSON faster than it compiles the same literal.
    plugin.onLoad({ filter: /[\\/]src[\\/]mcp[\\/]schemas\.ts$/ }, () => ({
      contents: `export const SCHEMAS = JSON.parse(${JSON.stringify(JSON.stringify(SCHEMAS))});`,
    }));
  },
};

/**
 * Writes the executable, the library, and a chunk for each part that they load on demand. Every dependency is
 * inside, so that starting reads few files and installing needs no network. `outdir` must be inside the package.
 *
 * That is why the libraries are `devDependencies`. Only zod is also shipped whole, since the library's types refer to
 * it. The chunks are not merged, because that would slow the start of `get` by more than it speeds up `mcp`.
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
    minifySyntax: true,
    // Bundled CommonJS packages call `require` for Node's own modules.
    banner: {
      js: 'import { createRequire as _createRequire } from "node:module"; const require = _createRequire(import.meta.url);',
    },
    plugins: [leaveOutUnused, requireBuiltins, inlineDerived],
    metafile: true,
    logLevel: "error",
  });
  await chmod(join(outdir, "podbreak.js"), 0o755);
  return metafile;
}
