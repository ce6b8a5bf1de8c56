import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { CARELESS } from "../guard/careless.js";
import { suiteFolder } from "../support/folders.js";
import { type Answer, Mcp } from "../support/mcp.js";
import { podbreakJson } from "../support/podbreak.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, type LocalService, startLocal } from "../support/service.js";

const python = anyPython();
const folder = suiteFolder();

/** The reply as the client has it: both copies of the result, and their size together. */
async function reply({ client }: Mcp, name: string, input: object) {
  const whole: Answer = await client.callTool({ name: `debugpy_${name}`, arguments: { ...input } });
  const { text } = whole.content[0];
  return { bytes: Buffer.byteLength(JSON.stringify(whole)), result: whole.structuredContent, text };
}

describeUnless(python.lack, "a long log", () => {
  let service: LocalService;
  beforeAll(async () => {
    service = await startLocal({ app: CARELESS.app, python: python.path });
    // Quotes are escaped once in the structured copy, and twice in the text.
    const lines = Array.from({ length: 1000 }, (_, number) => `${number} ${'"é" '.repeat(80)}\n`);
    writeFileSync(`/proc/${service.pid}/fd/1`, lines.join(""), { flag: "a" });
  });
  afterAll(() => service?.stop());

  it("is cut to under 48 KB, unless more lines than the default are asked for", async () => {
    await using mcp = await Mcp.on(service);
    for (const input of [{}, { tail: 250 }]) {
      const { bytes, result, text } = await reply(mcp, "logs", { container: service.target, ...input });
      expect(bytes).toBeLessThan(48_000);
      expect(bytes).toBeGreaterThan(40_000);
      expect(result).toMatchObject({ truncated: true, notes: [expect.stringContaining("tail above 250")] });
      expect(result.logs).toContain("\n999 ");
      expect(JSON.parse(text)).toEqual(result);
    }
    const { result } = await reply(mcp, "logs", { container: service.target, tail: 251 });
    expect(result.logs.split("\n")).toHaveLength(251);
    expect((await reply(mcp, "x".repeat(100_000), {})).bytes).toBeLessThan(48_000);
  });

  it("is held to --max-result, whatever is asked for", async () => {
    await using mcp = await Mcp.on(service, ["--max-result", "100"]);
    const { bytes } = await reply(mcp, "logs", { container: service.target, tail: 1000 });
    expect(bytes).toBeLessThan(100_000);
    expect(bytes).toBeGreaterThan(90_000);
    expect((await podbreakJson(["mcp", "--max-result", "0"])).error.code).toBe("INVALID_ARGUMENT");
  });
});

describeUnless(python.lack, "a page that was cut", () => {
  it("is followed by one that begins where it ends", async () => {
    const script = join(folder, "wordy.py");
    const names = Array.from({ length: 50 }, (_, number) => `v${number}`);
    const lines = [
      "for number in range(100): print(number, 'x' * 1000)",
      `def work():\n    ${names.join(" = ")} = '\\\\' * 1000\n    raise ValueError\nwork()`,
    ];
    writeFileSync(script, lines.join("\n"));
    await using mcp = await Mcp.start(["--source", folder, "--max-result", "16"]);
    expect((await reply(mcp, "launch", { script, python_bin: python.path })).bytes).toBeLessThan(16_000);

    const pages = async (tool: string, next: (page: Answer) => object | false) => {
      const all = [await mcp.call(tool)];
      for (let input = next(all[0]); input; input = next(all.at(-1))) all.push(await mcp.call(tool, input));
      expect(all[0].truncated).toBe(true);
      return all;
    };
    const output = await pages("output", ({ more, next_since }) => more && { since: next_since });
    const printed = output.flatMap(({ entries }) => entries.filter(({ stream }) => stream === "stdout"));
    expect(printed.map(({ text }) => Number.parseInt(text, 10))).toEqual([...Array(100).keys()]);
    const variables = await pages("variables", ({ next_start }) => next_start !== null && { start: next_start });
    expect(variables.flatMap((page) => page.variables.map(({ name }) => name))).toEqual(names);
  });
});

describeUnless(python.lack, "a call on a service", () => {
  const source = APPS.stdlib.folder;
  let service: LocalService;
  let mcp: Mcp;
  beforeAll(async () => {
    service = await startLocal({ app: APPS.stdlib, python: python.path });
    // The server's own checkout holds the call's, so a path that was relative to the wrong one would show.
    mcp = await Mcp.start(["--source", join(source, ".."), "--audit-log", join(folder, "audit.jsonl")]);
  });
  afterAll(async () => {
    await mcp?.close();
    await service?.stop();
  });

  it("names its checkout once in the text, with paths that the next call takes", async () => {
    const input = { container: service.target, source, at: ["double"], wait: false };
    const { probe_id } = await mcp.call("snapshot", input);
    await service.get("/sync/4");
    const { result, text } = await reply(mcp, "snapshot", { probe_id });
    const { files_relative_to, snapshots } = JSON.parse(text);
    expect(text.split(source)).toHaveLength(2);
    expect(snapshots[0].frames.length).toBeGreaterThan(2);
    expect(snapshots[0].frames.map(({ file }) => join(files_relative_to, file))).toEqual(
      result.snapshots[0].frames.map(({ file }) => file),
    );

    await mcp.call("attach", { container: service.target, source });
    await mcp.call("set_breakpoint", { file: snapshots[0].file, line: snapshots[0].line });
    const answer = service.get("/sync/4");
    expect(JSON.parse((await reply(mcp, "wait_for_stop", {})).text).stop.file).toBe("routes.py");
    await mcp.call("session_stop");
    await answer;
  });

  it("takes an empty text or list for an optional argument that was left out", async () => {
    const { tools } = await mcp.client.listTools();
    const { properties } = tools.find(({ name }) => name === "debugpy_snapshot")?.inputSchema ?? {};
    const empty = Object.entries<Answer>(properties ?? {}).flatMap(([name, { type = "string" }]) =>
      type === "string" || type === "array" ? [[name, type === "array" ? [] : ""]] : [],
    );
    const needed = { container: service.target, source, at: ["double"], request: "/sync/4" };
    const { snapshots, response } = await mcp.call("snapshot", { ...Object.fromEntries(empty), ...needed });
    // With a body, even an empty one, it would have been a POST.
    expect([snapshots[0].function, response.status]).toEqual(["double", 200]);
    expect((await mcp.attempt("exec", { container: service.target, code: "" })).error.code).toBe("INVALID_ARGUMENT");
  });

  it("escapes what would reorder or hide text, in the reply's text and in the audit log", async () => {
    const hidden = "a\u202Eb\u{E0041}";
    const { result, text } = await reply(mcp, "exec", { container: service.target, code: `print("${hidden}")` });
    expect([result, JSON.parse(text)].map(({ results }) => results[0].output)).toEqual([`${hidden}\n`, `${hidden}\n`]);
    for (const shown of [text, readFileSync(join(folder, "audit.jsonl"), "utf8")]) {
      expect(shown).toContain(String.raw`a\u202eb\udb40\udc41`);
    }
  });
});
