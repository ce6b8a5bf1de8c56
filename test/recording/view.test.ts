import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Replay } from "../../src/recording/replay.js";
import { parseRecording } from "../../src/recording/storage.js";
import { summarise } from "../../src/recording/summary.js";
import { TestEditor } from "../editor/client.js";
import { suiteFolder } from "../support/folders.js";
import { type Answer, localsOf, Mcp } from "../support/mcp.js";
import { podbreak, podbreakJson, start } from "../support/podbreak.js";

/** Saved by the first release that recorded. It is never regenerated: every later release must open it as it is. */
const SAMPLE = join(import.meta.dirname, "samples/format-1.json");
const text = readFileSync(SAMPLE, "utf8");
const cwd = suiteFolder();
const view = (...args: string[]) => podbreakJson(["view", SAMPLE, ...args], { cwd });
const [swallowed] = JSON.parse(text).exceptions;

describe("a recording of format 1, with no container and no checkout", () => {
  it("opens whole", async () => {
    expect(parseRecording(text, SAMPLE)).toEqual(JSON.parse(text));
    expect((await view()).recording).toMatchObject({
      request: { method: "POST", path: "/orders", status: 200 },
      truncated: false,
      exceptions: [{ type: "KeyError", message: "'CH'", file: "shipping.py", handled: true }],
      queries: [{ count: 1, file: "views.py" }],
    });
  });

  it("has the stack, the source and the variables at a step", async () => {
    const { capture } = await view("--step", String(swallowed.step));
    expect([localsOf(capture), capture.exception.type]).toEqual([{ country: "'CH'" }, "KeyError"]);
    expect(capture.globals).toMatchObject([{ name: "RATES", value: "{'DE': 490, 'FR': 690}" }]);
    expect(capture.frames.map(({ name }: Answer) => name).slice(0, 3)).toEqual(["rate_for", "quote", "orders"]);
    expect(capture.source).toMatch(/^> \d+ \| +return RATES\[country\]/m);
  });

  it("has the lines of a call, the history of a variable, and the steps that hold a text", async () => {
    const { history } = await view("--history", "quote.cents");
    expect(history.map(({ value }: Answer) => value)).toEqual(["0", "100", "200"]);
    const { lines } = await view("--call", String(history[0].step));
    expect(lines[0]).toMatchObject({
      line: history[0].line,
      source: "    cents = rate_for(country)",
      changes: [{ name: "cents", value: "0" }],
    });
    expect(lines.at(-1).returned).toBe("200");
    expect((await view("--find", "KeyError")).matches).toMatchObject([{ step: swallowed.step, name: "(raised)" }]);
  });

  it.each([
    ["--step", "0"],
    ["--step", "999"],
    ["--history", "nothing"],
    ["--step", "1", "--find", "x"],
    ["--step", "1", "--listen"],
  ])("refuses %s %s", async (...args) =>
    expect(await view(...args)).toMatchObject({ status: 2, error: { code: "INVALID_ARGUMENT" } }),
  );

  it("is read over MCP by a client that may only read, and that cannot record", async () => {
    await using mcp = await Mcp.start(["--source", cwd, "--allow", "read"]);
    expect((await mcp.call("recording", { file: SAMPLE, step: 1 })).capture.step).toBe(1);
    expect((await mcp.attempt("record", { container: "pid/1" })).error.code).toBe("POLICY_DENIED");
  });

  it("is stepped through in both directions at the prompt", async () => {
    const input = [
      "continue",
      "up",
      "p grams",
      "return",
      "b share_of",
      "c",
      "p people",
      "back",
      "reverse",
      "p missing",
    ].join("\n");
    const { stdout, stderr, status } = await podbreak(["view", SAMPLE], { cwd, input });
    expect([...stdout.matchAll(/^Step \d+ of \d+ at \S+ in (\S+)/gm)].map(([, name]) => name).slice(1)).toEqual([
      "rate_for",
      "orders",
      "share_of",
      "split",
      "rate_for",
    ]);
    expect(stdout).toMatch(/^2500$.*^2$/ms);
    expect([status, stderr]).toEqual([1, expect.stringContaining("no value for missing")]);
  });

  it("is stepped through in both directions in an editor, which gets the source from it", async () => {
    await using running = await start(["view", SAMPLE, "--listen", "0"], { cwd });
    const port = Number(/(\d+)\. Ctrl/.exec(await running.until(/Listening.*Ctrl/))?.[1]);
    await using editor = await TestEditor.connect(port, { "/elsewhere/shipping.py": [{ line: swallowed.line }] });
    async function after(command: string): Promise<Answer> {
      await editor.ask(command, { threadId: 1 });
      await editor.event("stopped", ({ reason }) => reason !== "entry" || command === "reverseContinue");
      return (await editor.ask("stackTrace", { threadId: 1 })).stackFrames;
    }
    await editor.event("stopped");
    const [hit, , handler] = await after("continue");
    expect(hit).toMatchObject({ name: "rate_for", line: swallowed.line });
    expect(
      (await editor.ask("source", { sourceReference: hit.source.sourceReference })).content.split("\n")[hit.line - 1],
    ).toContain("RATES[country]");

    const { scopes } = await editor.ask("scopes", { frameId: handler.id });
    const order = (await editor.ask("variables", scopes[0])).variables.find(({ name }: Answer) => name === "order");
    expect((await editor.ask("variables", order)).variables[0]).toMatchObject({ name: "'country'", value: "'CH'" });
    expect((await editor.ask("evaluate", { expression: 'order["grams"]', frameId: handler.id })).result).toBe("2500");

    expect((await after("stepBack"))[0].line).toBe(hit.line - 1);
    expect((await after("stepOut"))[0].name).toBe("quote");
    expect((await after("reverseContinue"))[0]).toEqual(hit);
  });
});

describe("a file that is no good recording", () => {
  const changed = (change: (file: Answer) => unknown) => {
    const file = JSON.parse(text);
    change(file);
    return JSON.stringify(file);
  };
  it.each([
    ["is cut short", text.slice(0, text.length / 2), /cut short/],
    ["is empty", "", /not a podbreak recording/],
    ["is other JSON", '{"password": "kept-to-itself"}', /not a podbreak recording/],
    ["is newer", changed((file) => (file.format = 2)), /has format 2/],
    ["lacks a field", changed((file) => delete file.calls), /calls is missing/],
    ["refers to no call", changed((file) => (file.steps[3].call = 99)), /steps.3/],
    ["has a call that is its own parent", changed((file) => (file.calls[1].parent = 1)), /calls.1/],
  ])("that %s gets a coded error", async (_, content, message) => {
    writeFileSync(join(cwd, "bad.json"), content);
    expect((await podbreakJson(["view", "bad.json"], { cwd })).error).toMatchObject({
      code: "BAD_RECORDING",
      message: expect.stringMatching(message),
    });
  });
});

it("keeps the summary of a large recording small, and keeps the way to its exception", () => {
  const file = parseRecording(text, SAMPLE);
  for (let index = 0; index < 3000; index++) {
    const call =
      file.calls.push({
        function: 1,
        parent: 0,
        called_at: index,
        start_ms: 0,
        duration_ms: 1,
        returned: "é".repeat(400),
      }) - 1;
    file.steps.push({ call, line: 1, at_ms: 0 });
    file.queries.push({
      statement: `SELECT ${"c, ".repeat(900)}`,
      step: 1,
      file: "a.py",
      line: index,
      start_ms: 0,
      duration_ms: 1,
      count: 1,
    });
  }
  const summary = summarise(new Replay(file), (name) => name);
  expect(Buffer.byteLength(JSON.stringify(summary, null, 2))).toBeLessThan(13_000);
  expect(summary.calls.map((call) => call.function)).toContain("rate_for");
  expect(summary.calls.length + (summary.omitted?.calls ?? 0)).toBe(file.calls.length);
});
