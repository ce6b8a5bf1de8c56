import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { TOOLS } from "../../src/operations/catalogue.js";
import { suiteFolder } from "../support/folders.js";
import { REPOSITORY } from "../support/lab.js";
import { type Answer, Mcp } from "../support/mcp.js";
import { podbreakJson } from "../support/podbreak.js";

/** The fields of `Schema` in Google's `@google/genai`. The API refuses a function whose parameters have any other. */
const GEMINI_KEYWORDS =
  "anyOf default description enum example format items maxItems maxLength maxProperties maximum minItems minLength " +
  "minProperties minimum nullable pattern properties propertyOrdering required title type";

/** Arguments whose name, with their tool's description, says all. */
const OBVIOUS =
  "all all_namespaces args arguments break_on_exceptions breakpoint_id code context_lines count cwd dry_run duration_s " +
  "expression frame_id function host image_hint line locals module namespace path_mappings pod_container python_bin " +
  "recording_id revert scope script service_hint stop_on_entry tail text thread_id timeout_s wait_s";

const SKILL = join(REPOSITORY, "skills/podbreak");

const toolsOf = async (mcp: Mcp) => (await mcp.client.listTools()).tools;
const namesOf = (tools: Tool[]) => tools.map(({ name }) => name.replace("debugpy_", ""));
const bytesRead = (tools: Tool[]) =>
  Buffer.byteLength(
    JSON.stringify(tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }))),
  );

function schemasIn(schema: Answer): Answer[] {
  const inside = [...Object.values(schema.properties ?? {}), ...(schema.anyOf ?? []), ...[schema.items ?? []].flat()];
  return [schema, ...inside.flatMap(schemasIn)];
}

async function promptText({ client }: Mcp, name: string): Promise<string> {
  const { messages } = await client.getPrompt({ name, arguments: { container: "compose/api", pytest: "test_a.py" } });
  return (messages[0] as Answer).content.text;
}

const folder = suiteFolder();

describe("with every tool on, a client is given", () => {
  let mcp: Mcp;
  let tools: Tool[];
  beforeAll(async () => {
    writeFileSync(join(folder, "policy.yaml"), "tools: {debugpy_dap_request: allow}");
    mcp = await Mcp.start(["--policy", join(folder, "policy.yaml")]);
    tools = await toolsOf(mcp);
  });
  afterAll(() => mcp?.close());

  it("under 28 KB of names, descriptions and input schemas", () => {
    expect(tools).toHaveLength(TOOLS.length);
    expect(bytesRead(tools)).toBeLessThan(28_000);
  });

  it("input schemas with only Gemini's keywords, and one type each", () => {
    const schemas = tools.flatMap(({ inputSchema }) => schemasIn(inputSchema));
    expect(GEMINI_KEYWORDS.split(" ")).toEqual(expect.arrayContaining([...new Set(schemas.flatMap(Object.keys))]));
    expect(schemas.filter(({ type, anyOf }) => typeof type !== "string" && !anyOf)).toEqual([]);
    expect(JSON.stringify(tools)).not.toMatch(/exclusiveM|propertyNames/);
  });

  it("a refusal of what is out of bounds or unknown, although no schema lists that", async () => {
    const { error } = await mcp.attempt("snapshot", { container: "pid/1", hits: 0, misspelt: 1 });
    expect(error).toMatchObject({ code: "INVALID_ARGUMENT", message: expect.stringMatching(/hits.*misspelt/) });
  });

  it("a description of every argument that is not obvious", () => {
    const bare = tools.flatMap(({ name: tool, inputSchema }) =>
      Object.entries<Answer>(inputSchema.properties ?? {}).flatMap(([name, { description }]) =>
        description || OBVIOUS.split(" ").includes(name) ? [] : [`${tool} ${name}`],
      ),
    );
    expect(bare).toEqual([]);
  });

  it("a prompt for each page of the skill, which names only tools that exist", async () => {
    const pages = readdirSync(SKILL);
    const { prompts } = await mcp.client.listPrompts();
    expect([...prompts.map(({ name }) => `${name}.md`), "SKILL.md"].sort()).toEqual(pages.sort());
    const named = pages.flatMap((page) => readFileSync(join(SKILL, page), "utf8").match(/debugpy_\w+/g) ?? []);
    expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(named));

    const { messages } = await mcp.client.getPrompt({ name: "hung-service", arguments: { container: "deploy/api" } });
    expect(messages).toMatchObject([{ content: { text: expect.stringMatching(/debugpy_stacks.*deploy\/api/s) } }]);
    await expect(mcp.client.getPrompt({ name: "hung-service" })).rejects.toThrow("container is missing");
    await expect(mcp.client.getPrompt({ name: "SKILL" })).rejects.toThrow("no prompt");
  });

  it("each page of the skill whole, as a prompt", async () => {
    for (const { name } of (await mcp.client.listPrompts()).prompts) {
      expect(await promptText(mcp, name)).toContain(readFileSync(join(SKILL, `${name}.md`), "utf8"));
    }
  });
});

describe("--tools", () => {
  it("core is at most 12 tools in under 10 KB, and has the steps that do not stop", async () => {
    await using mcp = await Mcp.start(["--tools", "core"]);
    const tools = await toolsOf(mcp);
    expect(namesOf(tools)).toEqual(
      expect.arrayContaining(["breakpoint_plan", "snapshot", "record", "patch", "stacks"]),
    );
    expect(tools.length).toBeLessThanOrEqual(12);
    expect(bytesRead(tools)).toBeLessThan(10_000);
    expect((await promptText(mcp, "failing-request")).match(/^(\d\.|Report)/gm)).toEqual([
      "1.",
      "2.",
      "3.",
      "4.",
      "Report",
    ]);
    await expect(promptText(mcp, "failing-test")).rejects.toThrow("no prompt");
    // An argument that it does not list is still taken.
    const { error } = await mcp.attempt("stacks", { core: "none", source: join(folder, "gone") });
    expect(error.message).toContain("gone is not a folder");
  });

  it("takes names with or without the prefix, and refuses a call of any other tool", async () => {
    await using mcp = await Mcp.start(["--tools", "debugpy_snapshot, logs"]);
    const tools = await toolsOf(mcp);
    expect(namesOf(tools)).toEqual(["logs", "snapshot"]);
    expect(tools[1]?.inputSchema.properties).toHaveProperty("path_mappings");
    expect((await mcp.attempt("threads")).error).toMatchObject({
      code: "POLICY_DENIED",
      message: expect.stringContaining("--tools"),
    });
  });

  it("cannot list what the policy refuses", async () => {
    await using mcp = await Mcp.start(["--tools", "core,dap_request", "--allow", "read"]);
    expect(namesOf(await toolsOf(mcp))).toEqual(["list_containers", "logs", "breakpoint_plan", "recording"]);
  });

  it.each([
    ["snapshto", "Did you mean snapshot?"],
    ["", "Give core"],
  ])("refuses %j", async (names, hint) => {
    expect(await podbreakJson(["mcp", "--tools", names])).toMatchObject({
      status: 2,
      error: { code: "INVALID_ARGUMENT", hint: expect.stringContaining(hint) },
    });
  });
});

it.each(["--tools core", "--tools record,profile,breakpoint_plan,threads", "--allow debug"])(
  "with %s, no instruction, description, prompt or hint names a tool that is not listed",
  async (flags) => {
    await using mcp = await Mcp.start(flags.split(" "));
    const tools = await toolsOf(mcp);
    const { prompts } = await mcp.client.listPrompts();
    const said = [
      mcp.client.getInstructions(),
      tools.map(({ description, inputSchema }) => [description, inputSchema]),
      await Promise.all(prompts.map(({ name }) => promptText(mcp, name))),
      (await mcp.attempt("breakpoint_plan", { container: "not/a/target" })).error.hint,
      (await mcp.attempt("threads")).error.hint,
      (await mcp.attempt("evaluat")).error.hint,
    ];
    const named = new Set(JSON.stringify(said).match(/debugpy_\w+/g));
    expect(named).toContain("debugpy_record");
    expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining([...named]));
  },
);
