import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { GRAMMAR } from "../../src/cli/grammar/derive.js";
import { terminalWords } from "../../src/cli/vocabulary.js";
import { mention, worded } from "../../src/hints.js";
import { createPodbreak } from "../../src/index.js";
import { ALL_OPERATIONS, TOOLS } from "../../src/operations/catalogue.js";
import { REPOSITORY } from "../support/lab.js";
import { Mcp } from "../support/mcp.js";
import { about, podbreak, podbreakJson } from "../support/podbreak.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, startLocal } from "../support/service.js";

const SOURCE = join(REPOSITORY, "src");
const sources = readdirSync(SOURCE, { recursive: true, encoding: "utf8" })
  .filter((file) => /\.(ts|py)$/.test(file))
  .map((file) => ({ file, text: readFileSync(join(SOURCE, file), "utf8") }));

const mentioned = (kind: string) =>
  sources.flatMap(({ text }) =>
    [...text.matchAll(new RegExp(`mention\\.${kind}\\("(\\w+)"`, "g"))].map(([, name]) => name),
  );

describe("a hint", () => {
  it("names the next operation in each front end's own words", async () => {
    await using mcp = await Mcp.start();
    const library = createPodbreak();
    const results = [
      await podbreakJson(["describe", "not/a/target"]),
      await mcp.attempt("context", { container: "not/a/target" }),
      await library.context({ container: "not/a/target" }),
    ];
    await library.close();
    expect(results.map(({ error }) => error.hint.split(". ").at(-1))).toEqual([
      "`podbreak get` lists targets.",
      "debugpy_list_containers lists targets.",
      "listContainers() lists targets.",
    ]);
  });

  it("names the flag that gave a bad argument", async () => {
    const { error } = await podbreakJson(["snapshot", "pid/1", "--at", "a.py:1", "--request-port", "0"]);
    expect(error).toMatchObject({
      message: expect.stringContaining("--request-port"),
      hint: "See `podbreak snapshot --help`.",
    });
  });

  it("loses a sentence about an operation that the front end lacks", () => {
    const hint = `Nothing stopped. Call ${mention.operation("wait_for_stop")}. Or ${mention.operation("list_breakpoints")}.`;
    expect(worded(hint, terminalWords(GRAMMAR))).toBe("Nothing stopped. Or `break`.");
  });

  it("mentions only operations and arguments that exist", () => {
    const operations = ALL_OPERATIONS.map(({ name }) => name);
    const names = ALL_OPERATIONS.flatMap(({ input }) => Object.keys(input.shape));
    expect(mentioned("operation")).toContain("list_containers");
    expect(mentioned("operation").filter((name) => !operations.includes(name))).toEqual([]);
    expect([...mentioned("argument"), ...mentioned("setting")].filter((name) => !names.includes(name))).toEqual([]);
  });

  it("spells out no tool's name below the front ends", () => {
    // A tool's description is shown only over MCP, so it may name others.
    const prose = ({ text }) => text.replace(/description:.*?",\n|\.describe\(.*?\)|\/\*\*.*?\*\//gs, "");
    const tool = new RegExp(`\\S debugpy_(${TOOLS.map(({ name }) => name).join("|")})\\b`);
    const spelling = sources.filter(
      (each) => !each.file.startsWith("mcp/") && each.file.endsWith(".ts") && tool.test(prose(each)),
    );
    expect(spelling.map(({ file }) => file)).toEqual([]);
  });
});

describeUnless(anyPython().lack, "a hint at the prompt", () => {
  it("names the prompt's command", async () => {
    await using service = await startLocal({ app: APPS.stdlib, python: anyPython().path });
    const { stderr } = await podbreak(["attach", ...about(service)], { input: "clear 7\np 1\npause 999\n" });
    expect(stderr).toContain("`break`");
    expect(stderr).toContain("`threads`");
    expect(stderr).not.toMatch(/debugpy_|[\uE000\uE001]/);
  });
});
