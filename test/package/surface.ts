/**
 * Reads podbreak's public surface as its users meet it: over MCP, from `--help`, from the library's entry point and
 * from the manual. It imports nothing else of src/, so no refactoring can change what it looks at.
 */
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as library from "../../src/index.js";
import { REPOSITORY } from "../support/lab.js";
import { Mcp } from "../support/mcp.js";
import { podbreak } from "../support/podbreak.js";
import { type Fact, requiresOnly } from "./surface-facts.js";

interface Schema {
  type?: string | string[];
  enum?: unknown[];
  const?: unknown;
  default?: unknown;
  anyOf?: Schema[];
  oneOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  $defs?: Record<string, Schema>;
}

export async function readSurface(): Promise<Fact[]> {
  return [...(await mcpFacts()), ...(await commandFacts()), ...(await promptFacts()), ...(await libraryFacts())];
}

const about = (subject: string, claims: string[]): Fact[] => claims.map((claim) => ({ subject, claim }));

async function mcpFacts(): Promise<Fact[]> {
  const folder = await mkdtemp(join(tmpdir(), "podbreak-surface-"));
  try {
    const policy = join(folder, "policy.yaml");
    await writeFile(policy, "tools: {debugpy_dap_request: allow}");
    // The variable would show as the default of `port`. Nothing is dialled here.
    await using mcp = await Mcp.start(["--policy", policy], { DEBUGPY_MCP_PORT: "" });
    const { tools } = await mcp.client.listTools();
    const { prompts } = await mcp.client.listPrompts();
    const { resources } = await mcp.client.listResources();
    return [
      ...tools.flatMap(({ name, inputSchema, outputSchema = {} }) => [
        ...about("mcp", [`tool ${name}`]),
        ...about(name, [...argumentClaims(inputSchema), ...resultClaims(outputSchema)]),
      ]),
      ...prompts.flatMap(({ name, arguments: all = [] }) => [
        ...about("mcp", [`prompt ${name}`]),
        ...about(name, [
          ...all.map((each) => `prompt argument ${each.name}`),
          requiresOnly(
            "prompt",
            all.filter((each) => each.required).map((each) => each.name),
          ),
        ]),
      ]),
      ...about(
        "mcp",
        resources.map(({ uri, mimeType }) => `resource ${uri}: ${mimeType}`),
      ),
    ];
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** The schema with its references written out. One inside its own definition becomes a plain object. */
function inlined(schema: Schema, definitions = schema.$defs ?? {}, open: string[] = []): Schema {
  return JSON.parse(JSON.stringify({ ...schema, $defs: undefined }), (_, value) => {
    const name = typeof value?.$ref === "string" ? value.$ref.replace("#/$defs/", "") : undefined;
    if (name === undefined) return value;
    if (!definitions[name]) throw new Error(`The surface reader cannot follow the reference ${value.$ref}.`);
    return open.includes(name) ? { type: "object" } : inlined(definitions[name], definitions, [...open, name]);
  });
}

function alternatives(schema: Schema): Schema[] {
  return (schema.anyOf ?? schema.oneOf)?.flatMap(alternatives) ?? [schema];
}

const typesOf = (schema: Schema) => [...new Set(alternatives(schema).flatMap(({ type }) => type ?? "any"))].sort();

const valuesOf = (schema: Schema) =>
  alternatives(schema)
    .flatMap((each) => each.enum ?? ("const" in each ? [each.const] : []))
    .map((value) => JSON.stringify(value));

/** Everything below a schema, at any depth, by a path such as `stop.frames[].line`. */
function* fieldsOf(parent: Schema, path = ""): Generator<{ path: string; schema: Schema; optional: boolean }> {
  for (const { properties = {}, required = [], items, additionalProperties: rest } of alternatives(parent)) {
    const fields = Object.entries(properties).map(([name, schema]) => ({
      path: path ? `${path}.${name}` : name,
      schema,
      optional: !required.includes(name),
    }));
    if (items) fields.push({ path: `${path}[]`, schema: items, optional: false });
    if (typeof rest === "object") fields.push({ path: `${path}.*`, schema: rest, optional: false });
    for (const field of fields) {
      yield field;
      yield* fieldsOf(field.schema, field.path);
    }
  }
}

/** Each type is a claim of its own, since an argument may come to accept more. */
function argumentClaims(input: Schema): string[] {
  const claims = [...fieldsOf(inlined(input))].flatMap(({ path, schema }) => [
    ...typesOf(schema).map((type) => `argument ${path}: ${type}${valuesOf(schema).length > 0 ? " enum" : ""}`),
    ...valuesOf(schema).map((value) => `argument ${path} can be ${value}`),
    ...("default" in schema ? [`argument ${path} defaults to ${JSON.stringify(schema.default)}`] : []),
    ...(schema.properties ? [requiresOnly(`argument ${path}`, schema.required ?? [])] : []),
  ]);
  return [requiresOnly("call", input.required ?? []), ...claims];
}

/** The types are one claim, since a field that can newly be null breaks its readers. */
function resultClaims(output: Schema): string[] {
  return [...fieldsOf(inlined(output))].flatMap(({ path, schema, optional }) => [
    `result ${path}${optional ? "?" : ""}: ${typesOf(schema).join(" | ")}`,
    ...valuesOf(schema).map((value) => `result ${path} can be ${value}`),
  ]);
}

async function help(...command: string[]): Promise<string> {
  const { status, stdout, stderr } = await podbreak([...command, "--help"]);
  if (status !== 0) throw new Error(`podbreak ${command.join(" ")} --help failed (${status}):\n${stderr}`);
  return stdout;
}

/** The entries under one heading of a help text, with wrapped lines joined. */
function entriesOf(text: string, heading: string): string[] {
  const section = text.split("\n\n").find((part) => part.startsWith(`${heading}:\n`)) ?? "";
  return section
    .replace(/\n {3,}/g, " ")
    .split("\n  ")
    .slice(1);
}

async function commandFacts(): Promise<Fact[]> {
  const root = await help();
  const names = entriesOf(root, "Commands").flatMap((entry) => entry.split(" ", 1).join().split("|"));
  const facts = about("podbreak", [...names.map((name) => `command ${name}`), ...flagClaims(root)]);
  for (const name of names.filter((each) => each !== "help")) {
    const text = await help(name);
    facts.push(...about(name, [...positionalClaims(text), ...flagClaims(text)]));
  }
  return facts;
}

function positionalClaims(text: string): string[] {
  const words = text.slice(0, text.indexOf("\n")).split(" ");
  const positionals = words.filter((word) => /^[<[]/.test(word) && word !== "[options]");
  const required = positionals.filter((word) => word.startsWith("<")).map((word) => word.slice(1, -1));
  return [
    ...positionals.map((word, index) => `positional ${index + 1}: ${word.slice(1, -1)}`),
    requiresOnly("command line", required),
  ];
}

function flagClaims(text: string): string[] {
  return entriesOf(text, "Options").flatMap((entry) => {
    const [, short, long, bracket] = /^(?:(-\w), )?(--?[\w-]+)(?: ([<[]))?/.exec(entry) ?? [];
    if (!long) throw new Error(`Not a flag: ${entry}`);
    const takes = bracket === "<" ? "a value" : bracket === "[" ? "an optional value" : "no value";
    const choices = /\(choices: ((?:"[^"]*"(?:, )?)+)/.exec(entry)?.[1]?.match(/"[^"]*"/g) ?? [];
    return [
      `flag ${long} takes ${takes}`,
      ...(short ? [`flag ${long} is also ${short}`] : []),
      ...choices.map((choice) => `flag ${long} can be ${choice}`),
    ];
  });
}

/** `reference.test.ts` keeps this page true. */
async function promptFacts(): Promise<Fact[]> {
  const page = await readFile(join(REPOSITORY, "docs/reference/commands.md"), "utf8");
  const section = page.split(/^## /m).find((part) => part.startsWith("The prompt")) ?? "";
  const claims = [...section.matchAll(/^\| `((?:[a-z?]+, )*[a-z?]+)/gm)].flatMap(([, names = ""]) => {
    const [name, ...others] = names.split(", ");
    return [`prompt command ${name}`, ...others.map((other) => `prompt command ${name} is also ${other}`)];
  });
  return about("podbreak", claims);
}

async function libraryFacts(): Promise<Fact[]> {
  const instance = library.createPodbreak();
  await instance.close();
  const methods = Object.entries(instance).filter(([, value]) => typeof value === "function");
  return about("library", [
    ...Object.entries(library).map(([name, value]) => `export ${name}: ${typeof value}`),
    ...exportedTypes(await readFile(join(REPOSITORY, "src/index.ts"), "utf8")).map((name) => `export type ${name}`),
    ...methods.map(([name]) => `method ${name}`),
    ...Object.keys(library.ERROR_CODES).map((code) => `error code ${code}`),
  ]);
}

/** Types leave no trace at run time, so their names are read from the text. */
function exportedTypes(source: string): string[] {
  const declared = [...source.matchAll(/^export (?:type|interface) (\w+)/gm)].map(([, name = ""]) => name);
  const listed = [...source.matchAll(/^export (type )?\{([^}]*)\}/gm)].flatMap(([, allTypes, list = ""]) =>
    list
      .split(",")
      .filter((item) => allTypes || item.trim().startsWith("type "))
      .flatMap((item) => /\w+$/.exec(item.trim()) ?? []),
  );
  return [...declared, ...listed];
}
