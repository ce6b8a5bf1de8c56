import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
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
  "plan",
  "agent",
  "workers",
  "outside",
  "probes",
  "recording",
  "patching",
  "debugger",
  "editor",
  "toolkit",
  "operations",
  "mcp",
  "cli",
  "index.ts",
];
const CLIENTS = {
  dockerode: "runtime/docker/",
  socks: "runtime/kubernetes/",
  "@modelcontextprotocol/sdk": "mcp/",
  commander: "cli/",
};

const SOURCE = join(REPOSITORY, "src");
const files = readdirSync(SOURCE, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
const matchesIn = (file: string, pattern: RegExp) =>
  [...readFileSync(join(SOURCE, file), "utf8").matchAll(pattern)].map(([, match = ""]) => match);

/** Imports of types, and those that are made on demand, count too. */
const imports = files.flatMap((file) =>
  matchesIn(file, /(?:from |import\()"([^"]+)"/g).map((path) => ({ file, path })),
);
const importedBy = (importer: string) =>
  imports
    .filter(({ file, path }) => file === importer && path.startsWith("."))
    .map(({ path }) => join(dirname(importer), path).replace(/\.js$/, ".ts"));

/** Each circle as the files along it, such as `a.ts > b.ts > a.ts`. */
function circlesIn(starts: string[], next: (file: string) => string[]): string[] {
  const seen = new Set<string>();
  const visit = (file: string, trail: string[]): string[] => {
    if (trail.includes(file)) return [[...trail.slice(trail.indexOf(file)), file].join(" > ")];
    if (seen.has(file)) return [];
    seen.add(file);
    return next(file).flatMap((each) => visit(each, [...trail, file]));
  };
  return starts.flatMap((file) => visit(file, []));
}

const layerOf = (file: string) => (file.includes("/") || file === "index.ts" ? (file.split("/")[0] ?? "") : "base");

describe("the source tree", () => {
  it("has every folder in the order of layers", () => {
    expect(new Set(imports.map(({ file }) => layerOf(file)))).toEqual(new Set(LAYERS));
  });

  it("imports only downwards", () => {
    const rank = (file: string) => LAYERS.indexOf(layerOf(file));
    const upward = files.flatMap((file) =>
      importedBy(file)
        .filter((each) => rank(each) > rank(file))
        .map((each) => `${file} > ${each}`),
    );
    expect(upward).toEqual([]);
  });

  it("has no import circle", () => {
    expect(circlesIn(["a"], (file) => [file === "b" ? "c" : "b"])).toEqual(["b > c > b"]);
    expect(circlesIn(files, importedBy)).toEqual([]);
  });

  it("exports no two types by one name", () => {
    const types = files.flatMap((file) =>
      matchesIn(file, /^export (?:abstract )?(?:class|interface|type) (\w+)/gm).map((name) => ({ name, file })),
    );
    expect(types.filter((type) => types.some((other) => other !== type && other.name === type.name))).toEqual([]);
  });

  it.each(Object.entries(CLIENTS))("knows %s only in %s", (library, folder) => {
    const users = imports.filter(({ path }) => path.startsWith(library));
    expect(users).not.toEqual([]);
    expect(users.filter(({ file }) => !file.startsWith(folder))).toEqual([]);
  });
});
