import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { run } from "../support/command.js";
import { anyPython } from "../support/pythons.js";
import { repositoryCopy } from "../support/repository-copy.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, startLocal } from "../support/service.js";

const OPERATION = `
import * as z from "zod";
import { operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";

export const greet = operation({
  name: "greet",
  description: "Greets.",
  effect: "read",
  input: z.strictObject({ name: string("text"), times: z.int().default(1) }),
  output: z.object({ greeting: z.string() }),
  command: {
    usage: "greet",
    summary: "Greet",
    examples: ["greet --name you"],
    options: { name: ["--name <name>", "whom"], times: ["--times <count>", "how often"] },
  },
  run: async ({ name, times }) => ({ greeting: name.repeat(times) }),
});`;

const RUNTIME = `
import { localClient } from "./local/client.js";
import type { Runtime } from "./runtime.js";

export const unit: Runtime<{ pid: number }> = {
  name: "unit",
  forms: [{ usage: "unit/N", meaning: "a unit's process" }],
  kinds: ["units"],
  isDefault: () => false,
  parse: (text) => (text.startsWith("unit/") ? { pid: Number(text.slice(5)) } : undefined),
  spell: ({ pid }) => "unit/" + pid,
  connect: async () => localClient,
};`;

const WAY = `
import { injectAgent } from "./injection.js";
import type { WayIn } from "./way.js";

export const tunnel: WayIn = {
  name: "tunnel",
  description: "a new way",
  supports: () => true,
  open: (context) => ({
    predict: async () => true,
    enter: (pid, signal) =>
      injectAgent("tunnel", async (relay, injection) => relay.enter(injection, signal), context, pid, signal),
  }),
};`;

// The steps of "Adding things" in docs/architecture.md, on a copy of the source.
describeUnless(anyPython().lack, "one new file, and its name in one list,", () => {
  const copy = repositoryCopy(["package.json", "tsconfig.json", "src"], ["node_modules", "dist"]);
  const inCopy = (tool: string, ...args: string[]) => run(["env", "-C", copy, `node_modules/.bin/${tool}`, ...args]);
  const podbreak = (...args: string[]) => inCopy("tsx", "src/cli/podbreak.ts", ...args);

  function add(name: string, source: string, folder: string, list: { file: string; before: RegExp }): void {
    const path = join(copy, "src", list.file);
    writeFileSync(join(path, "..", folder, `${name}.ts`), source);
    const listed = readFileSync(path, "utf8").replace(list.before, `$& ${name},`);
    writeFileSync(path, `import { ${name} } from "${folder}/${name}.js";\n${listed}`);
  }

  beforeAll(() => {
    add("greet", OPERATION, ".", { file: "operations/catalogue.ts", before: /OPERATIONS = \{/ });
    add("unit", RUNTIME, ".", { file: "runtime/runtimes.ts", before: /RUNTIMES: .* = \[/ });
    add("tunnel", WAY, "./ways", { file: "workers/ways-in.ts", before: /WAYS_IN: .* = \[/ });
  });

  it("pass the type checker", async () => {
    expect(await inCopy("tsc")).toBe("");
  });

  it("add an operation to the command line and the library", async () => {
    expect(await podbreak("greet", "--name", "ab", "--times", "2")).toBe("greeting: abab\n");
    const script = `import("./src/index.ts").then(async (m) => console.log((await m.createPodbreak().greet({ name: "x" })).greeting))`;
    expect(await inCopy("tsx", "--eval", script)).toBe("x\n");
  });

  it("add a runtime and a way in", async () => {
    await using service = await startLocal({ app: APPS.stdlib, python: anyPython().path });
    const about = [`unit/${service.pid}`, "--source", service.source];
    expect(await podbreak("--help")).toMatch(/unit\/N +a unit's process/);
    expect(await podbreak("get", "units")).toContain(`${service.pid}`);
    expect(await podbreak("describe", ...about)).toMatch(/Way in: +a new way/);
    const [attached] = (await podbreak("attach", ...about, "-o", "json")).split("\n");
    expect(JSON.parse(attached).workers).toMatchObject([{ pid: service.pid, way_in: "tunnel" }]);
  });
});
