import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { describe, expect, it } from "vitest";
import { REPOSITORY } from "../support/lab.js";

/** Lowest first, as in docs/architecture.md. `base` is the files directly in src/. */
const LAYERS = [
  "base",
  "syntax",
  "dap",
  "runtime",
  "link",
  "inspect",
  "inject",
  "plan",
  "session",
  "listener",
  "launch",
  "editor",
  "guard",
  "operations",
  "mcp",
  "cli",
  "index.ts",
];
const CLIENTS = {
  dockerode: "runtime/docker/",
  "@kubernetes/client-node": "runtime/kubernetes/",
  "@modelcontextprotocol/sdk": "mcp/",
  commander: "cli/",
};

const SOURCE = join(REPOSITORY, "src");
const imports = readdirSync(SOURCE, { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) =>
    [...readFileSync(join(SOURCE, file), "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, path = ""]) => ({
      file,
      path,
    })),
  );

const layerOf = (file: string) => (file.includes("/") || file === "index.ts" ? (file.split("/")[0] ?? "") : "base");

describe("the source tree", () => {
  it("has every folder in the order of layers", () => {
    expect(new Set(imports.map(({ file }) => layerOf(file)))).toEqual(new Set(LAYERS));
  });

  it("imports only downwards", () => {
    const rank = (file: string) => LAYERS.indexOf(layerOf(file));
    const upward = imports.filter(
      ({ file, path }) =>
        path.startsWith(".") && rank(relative(SOURCE, join(SOURCE, dirname(file), path))) > rank(file),
    );
    expect(upward).toEqual([]);
  });

  it.each(Object.entries(CLIENTS))("knows %s only in %s", (library, folder) => {
    const users = imports.filter(({ path }) => path.startsWith(library));
    expect(users).not.toEqual([]);
    expect(users.filter(({ file }) => !file.startsWith(folder))).toEqual([]);
  });
});
